/*
 * consumer.c
 *		Fetches assigned partitions with librdkafka.
 *
 * Records, errors and log lines all come as events.  So librdkafka never calls our code, and no
 * PostgreSQL error can longjmp through its stack frames.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "catalog/offsets.h"
#include "kafka/client.h"
#include "kafka/consumer.h"
#include "kafka/oauth.h"
#include "kafka/threads.h"

struct Consumer
{
	const KafkaOptions *options;
	rd_kafka_t *client;
	rd_kafka_queue_t *queue;
	StringInfoData headers;
	MemoryContextCallback close;

	/* What the last Delivery points into. */
	rd_kafka_event_t *event;
	rd_kafka_topic_partition_t *place;
};

static void
release_delivery(Consumer *consumer)
{
	if (consumer->place != NULL)
		rd_kafka_topic_partition_destroy(consumer->place);
	if (consumer->event != NULL)
		rd_kafka_event_destroy(consumer->event);
	consumer->place = NULL;
	consumer->event = NULL;
}

static void *
destroy_client(void *client)
{
	rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
	return NULL;
}

/* Destroying a client can block for ever, so a thread does it. */
static void
consumer_close(void *arg)
{
	Consumer *consumer = arg;

	release_delivery(consumer);
	rd_kafka_queue_io_event_enable(consumer->queue, -1, NULL, 0);
	rd_kafka_queue_destroy(consumer->queue);
	thread_start(destroy_client, consumer->client);
}

Consumer *
consumer_open(const KafkaOptions *options)
{
	Consumer *consumer = palloc0(sizeof(Consumer));
	int wake_fd = threads_prepare();
	char error[512];
	rd_kafka_conf_t *conf;

	consumer->options = options;
	initStringInfo(&consumer->headers);
	conf = options_to_conf(options,
						   (Property[]){{"group.id", options->group},
										{"log.queue", "true"},
										{HAS_QUEUE_BACKOFF ? "fetch.queue.backoff.ms" : NULL, "10"},
										{NULL}});
	rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_LOG | RD_KAFKA_EVENT_ERROR |
									   RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH);
	consumer->client = rd_kafka_new(RD_KAFKA_CONSUMER, conf, error, sizeof(error));
	if (consumer->client == NULL)
	{
		rd_kafka_conf_destroy(conf);
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("could not make a client for server \"%s\": %s", options->server,
					   options_redact(options, error)));
	}
	rd_kafka_poll_set_consumer(consumer->client);
	consumer->queue = rd_kafka_queue_get_consumer(consumer->client);
	rd_kafka_set_log_queue(consumer->client, consumer->queue);
	rd_kafka_queue_io_event_enable(consumer->queue, wake_fd, "", 1);

	consumer->close = (MemoryContextCallback){.func = consumer_close, .arg = consumer};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &consumer->close);
	return consumer;
}

static PartitionList *
make_list(List *offsets)
{
	PartitionList *list = rd_kafka_topic_partition_list_new(list_length(offsets));
	ListCell *cell;

	foreach (cell, offsets)
	{
		const PartitionOffset *start = lfirst(cell);

		rd_kafka_topic_partition_list_add(list, start->topic, start->partition)->offset =
			start->next_offset;
	}
	return list;
}

static void
change_assignment(Consumer *consumer, List *offsets,
				  rd_kafka_error_t *(*change)(rd_kafka_t *, const PartitionList *) )
{
	PartitionList *list;
	rd_kafka_error_t *error;
	char message[256];

	if (offsets == NIL)
		return;
	list = make_list(offsets);
	error = change(consumer->client, list);
	rd_kafka_topic_partition_list_destroy(list);
	if (error == NULL)
		return;
	strlcpy(message, rd_kafka_error_string(error), sizeof(message));
	rd_kafka_error_destroy(error);
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
			errmsg("could not change which partitions are fetched: %s", message));
}

void
consumer_assign(Consumer *consumer, List *offsets)
{
	change_assignment(consumer, offsets, rd_kafka_incremental_assign);
}

void
consumer_unassign(Consumer *consumer, List *offsets)
{
	change_assignment(consumer, offsets, rd_kafka_incremental_unassign);
}

void
consumer_commit(Consumer *consumer, List *offsets)
{
	PartitionList *list = make_list(offsets);

	rd_kafka_commit(consumer->client, list, true);
	rd_kafka_topic_partition_list_destroy(list);
}

static void
read_headers(Consumer *consumer, const rd_kafka_message_t *message, Record *record)
{
	rd_kafka_headers_t *headers;
	const char *name;
	const void *value;
	size_t len;

	resetStringInfo(&consumer->headers);
	if (rd_kafka_message_headers(message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR)
		return;
	while (rd_kafka_header_get_all(headers, record->nheaders, &name, &value, &len) ==
		   RD_KAFKA_RESP_ERR_NO_ERROR)
	{
		Header header = {{name, strlen(name)}, {value, len}};

		appendBinaryStringInfo(&consumer->headers, (char *) &header, sizeof(header));
		record->nheaders++;
	}
	record->headers = (Header *) consumer->headers.data;
}

static bool
deliver_record(Consumer *consumer, Delivery *delivery)
{
	const rd_kafka_message_t *message = rd_kafka_event_message_next(consumer->event);

	if (message == NULL)
		return false;
	*delivery = (Delivery){
		.kind = DELIVERY_RECORD,
		.record =
			{
				.value = {message->payload, message->len},
				.key = {message->key, message->key_len},
				.topic = rd_kafka_topic_name(message->rkt),
				.partition = message->partition,
				.offset = message->offset,
				.time = message_time(message),
				.leader_epoch = message_epoch(message),
			},
	};
	read_headers(consumer, message, &delivery->record);
	return true;
}

/* Returns false if there is no token.  The metadata refresh reports why. */
static bool
renew_token(Consumer *consumer)
{
	const char *problem;
	const Token *token = oauth_token(consumer->options, &problem);
	char error[256];

	return token != NULL && token_give(consumer->client, token, error, sizeof(error));
}

static bool
deliver_error(Consumer *consumer, Delivery *delivery)
{
	rd_kafka_resp_err_t error = rd_kafka_event_error(consumer->event);
	rd_kafka_topic_partition_t *place = rd_kafka_event_topic_partition(consumer->event);

	consumer->place = place;

	/* Left alone, librdkafka would offer the refused token until that is about to expire. */
	if (error == RD_KAFKA_RESP_ERR__AUTHENTICATION)
	{
		oauth_note_refusal(consumer->options);
		renew_token(consumer);
	}
	if (place == NULL || place->partition < 0)
	{
		*delivery = (Delivery){.kind = DELIVERY_TROUBLE};
		return error == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
	}
	*delivery = (Delivery){
		.kind = DELIVERY_END,
		.record = {.topic = place->topic, .partition = place->partition, .offset = place->offset},
	};
	if (error != RD_KAFKA_RESP_ERR__PARTITION_EOF)
	{
		delivery->kind = DELIVERY_FAULT;
		delivery->fault = psprintf(
			"could not fetch topic \"%s\", partition %d: %s", place->topic, place->partition,
			options_redact(consumer->options, rd_kafka_event_error_string(consumer->event)));
	}
	return true;
}

/*
 * These lines can be a flood, so they are shown only for debugging.  What matters in them reaches
 * lww.status through the metadata refresh.
 */
static void
log_line(Consumer *consumer)
{
	int level = options_get(consumer->options, "debug") != NULL ? LOG : DEBUG1;
	const char *facility;
	const char *text;
	int unused;

	if (rd_kafka_event_log(consumer->event, &facility, &text, &unused) == 0)
		ereport(level,
				errmsg_internal("librdkafka, server \"%s\": %s: %s", consumer->options->server,
								facility, options_redact(consumer->options, text)),
				errhidestmt(true));
}

bool
consumer_poll(Consumer *consumer, Delivery *delivery)
{
	for (;;)
	{
		release_delivery(consumer);
		consumer->event = rd_kafka_queue_poll(consumer->queue, 0);
		switch (rd_kafka_event_type(consumer->event))
		{
			case RD_KAFKA_EVENT_FETCH:
				if (deliver_record(consumer, delivery))
					return true;
				break;
			case RD_KAFKA_EVENT_ERROR:
				if (deliver_error(consumer, delivery))
					return true;
				break;
			case RD_KAFKA_EVENT_LOG:
				log_line(consumer);
				break;
			case RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH:
				/* After a failure librdkafka asks again. */
				if (!renew_token(consumer))
					rd_kafka_oauthbearer_set_token_failure(consumer->client, "there is no token");
				break;
			default:
				if (consumer->event == NULL)
					return false;
		}
	}
}

/*
 * In older versions a fetcher that finds the queue full sleeps for a second, however soon the
 * queue drains.  The one public call that wakes it and has no other effect is setting the SASL
 * credentials to what they are.
 */
void
consumer_refill(Consumer *consumer)
{
	const char *user = options_get(consumer->options, "sasl.username");
	const char *password = options_get(consumer->options, "sasl.password");

	if (!HAS_QUEUE_BACKOFF)
		rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(consumer->client, user ? user : "",
															 password ? password : ""));
}
