/*
 * metadata_thread.c
 *		A thread that fetches metadata, so that no PostgreSQL process blocks on a broker.
 *
 * It has a client of its own, because on a consumer's connection a question would queue behind a
 * fetch that the broker is holding open.  Nobody waits for the thread to end: once it has been
 * told to stop, it frees its client, its Metadata and its own state.
 */
#include "postgres.h"

#include <pthread.h>

#include "kafka/metadata_fetch.h"
#include "kafka/metadata_thread.h"
#include "kafka/threads.h"

#define SPOT_CHECK_FETCH_BYTES 16384

struct MetadataThread
{
	const KafkaOptions *options; /* for the main thread only */
	TimestampTz deadline;        /* likewise */
	rd_kafka_conf_t *conf;
	Metadata *metadata;

	pthread_mutex_t mutex; /* guards the two flags */
	pthread_cond_t changed;
	bool busy;
	bool stopping;
};

static void
discard_log_line(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
}

static bool
await_work(MetadataThread *thread)
{
	bool stopping;

	pthread_mutex_lock(&thread->mutex);
	while (!thread->busy && !thread->stopping)
		pthread_cond_wait(&thread->changed, &thread->mutex);
	stopping = thread->stopping;
	pthread_mutex_unlock(&thread->mutex);
	return !stopping;
}

static void
set_flag(MetadataThread *thread, bool *flag, bool value)
{
	pthread_mutex_lock(&thread->mutex);
	*flag = value;
	pthread_cond_signal(&thread->changed);
	pthread_mutex_unlock(&thread->mutex);
}

static rd_kafka_t *
open_client(MetadataThread *thread)
{
	rd_kafka_conf_t *conf = rd_kafka_conf_dup(thread->conf);
	rd_kafka_t *client = rd_kafka_new(RD_KAFKA_CONSUMER, conf, thread->metadata->error,
									  sizeof(thread->metadata->error));

	if (client == NULL)
		rd_kafka_conf_destroy(conf);
	return client;
}

static void
metadata_thread_free(MetadataThread *thread)
{
	metadata_free(thread->metadata);
	rd_kafka_conf_destroy(thread->conf);
	pthread_cond_destroy(&thread->changed);
	pthread_mutex_destroy(&thread->mutex);
	free(thread);
}

static void *
metadata_thread_main(void *arg)
{
	MetadataThread *thread = arg;
	rd_kafka_t *client = NULL;

	while (await_work(thread))
	{
		Metadata *metadata = thread->metadata;
		bool failed;

		if (client == NULL && metadata->error[0] == '\0')
			client = open_client(thread);
		if (metadata->error[0] == '\0' &&
			(metadata->token == NULL ||
			 token_give(client, metadata->token, metadata->error, sizeof(metadata->error))))
			metadata_fetch(metadata, client);
		failed = metadata->error[0] != '\0';
		set_flag(thread, &thread->busy, false);
		threads_wake_main();

		/*
		 * A client reports a fault only once, so we make a new one: the next fetch must learn the
		 * cause too.
		 */
		if (failed && client != NULL)
		{
			rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
			client = NULL;
		}
	}
	if (client != NULL)
		rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
	metadata_thread_free(thread);
	return NULL;
}

static void
metadata_thread_stop(void *thread)
{
	set_flag(thread, &((MetadataThread *) thread)->stopping, true);
}

/*
 * A user who sets a smaller fetch size than ours does so to bound how much one compressed fetch
 * unpacks to, so that setting stays.
 */
static const char *
spot_check_fetch_size(const KafkaOptions *options)
{
	const char *chosen = options_get(options, "max.partition.fetch.bytes");

	return chosen != NULL && strtol(chosen, NULL, 0) < SPOT_CHECK_FETCH_BYTES
			   ? chosen
			   : CppAsString2(SPOT_CHECK_FETCH_BYTES);
}

MetadataThread *
metadata_thread_start(const KafkaOptions *options, const char *group)
{
	MemoryContextCallback *stop = palloc(sizeof(MemoryContextCallback));
	rd_kafka_conf_t *conf;
	MetadataThread *thread;

	threads_prepare();

	/* Spot checks want small fetches that never wait, and a queue that is never full. */
	conf = options_to_conf(
		options, (Property[]){{"group.id", group},
							  {"fetch.wait.max.ms", "1"},
							  {"fetch.min.bytes", "1"},
							  {"max.partition.fetch.bytes", spot_check_fetch_size(options)},
							  {"queued.min.messages", "10000000"},
							  {"queued.max.messages.kbytes", "262144"},
							  {NULL}});
	rd_kafka_conf_set_log_cb(conf, discard_log_line);
	rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH);

	thread = malloc(sizeof(MetadataThread));
	if (thread == NULL)
	{
		rd_kafka_conf_destroy(conf);
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	}
	*thread = (MetadataThread){.options = options,
							   .deadline = DT_NOEND,
							   .conf = conf,
							   .mutex = PTHREAD_MUTEX_INITIALIZER,
							   .changed = PTHREAD_COND_INITIALIZER};
	if (thread_start(metadata_thread_main, thread) != 0)
	{
		metadata_thread_free(thread);
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES), errmsg("could not start a thread"));
	}
	*stop = (MemoryContextCallback){.func = metadata_thread_stop, .arg = thread};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, stop);
	return thread;
}

Metadata *
metadata_thread_prepare(MetadataThread *thread)
{
	Metadata *metadata = metadata_create();

	if (thread->metadata != NULL &&
		thread->metadata->error_code == RD_KAFKA_RESP_ERR__AUTHENTICATION)
		oauth_note_refusal(thread->options);
	metadata_free(thread->metadata);
	thread->metadata = metadata;
	return metadata;
}

void
metadata_thread_send(MetadataThread *thread)
{
	const char *problem;
	const Token *token = oauth_token(thread->options, &problem);

	if (token != NULL)
		metadata_set_token(thread->metadata, token);
	if (problem != NULL)
		strlcpy(thread->metadata->error, problem, sizeof(thread->metadata->error));
	set_flag(thread, &thread->busy, true);
}

bool
metadata_thread_is_done(MetadataThread *thread)
{
	bool busy;

	pthread_mutex_lock(&thread->mutex);
	busy = thread->busy;
	pthread_mutex_unlock(&thread->mutex);
	return !busy;
}

void
metadata_thread_set_deadline(MetadataThread *thread, TimestampTz deadline)
{
	thread->deadline = deadline;
}

void
metadata_thread_send_and_wait(MetadataThread *thread)
{
	metadata_thread_send(thread);
	while (!metadata_thread_is_done(thread))
		if (!threads_wait_until(thread->deadline, WAIT_KAFKA))
			ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
					errmsg("the brokers of server \"%s\" have not answered in time",
						   thread->options->server));
}
