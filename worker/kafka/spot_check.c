/*
 * spot_check.c
 *		Reads single records again, to tell whether a log is still the one that a sink has read.
 *
 * A topic that is deleted and made again has the same name and uses the same offsets, and a
 * running consumer goes on in it with no error.  Only the records show the difference.
 */
#include "postgres.h"

#include "portability/instr_time.h"

#include "kafka/client.h"
#include "kafka/spot_check.h"

/*
 * Checks are fetched together in rounds.  A client can be at only one offset in a partition, so
 * two checks of one partition go in different rounds.
 */
#define ROUND_SIZE 64

typedef struct Round
{
	PartitionList *list;
	TopicMetadata *topics[ROUND_SIZE];
	SpotCheck *spot_checks[ROUND_SIZE]; /* NULL once there is nothing to wait for */
	int unanswered;
} Round;

static bool
can_ask(const TopicMetadata *topic, const SpotCheck *check)
{
	const PartitionMetadata *range =
		check->partition < topic->npartitions ? &topic->partitions[check->partition] : NULL;

	return topic->error == RD_KAFKA_RESP_ERR_NO_ERROR && !check->answered && range != NULL &&
		   range->answered && check->offset >= range->start && check->offset < range->end;
}

static Round
plan_round(const Metadata *metadata)
{
	Round round = {rd_kafka_topic_partition_list_new(ROUND_SIZE)};

	for (TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
	{
		for (SpotCheck *check = topic->spot_checks; check != NULL && round.unanswered < ROUND_SIZE;
			 check = check->next)
		{
			if (!can_ask(topic, check) || rd_kafka_topic_partition_list_find(
											  round.list, topic->name, check->partition) != NULL)
				continue;
			rd_kafka_topic_partition_list_add(round.list, topic->name, check->partition)->offset =
				check->offset;
			round.topics[round.unanswered] = topic;
			round.spot_checks[round.unanswered++] = check;
		}
	}
	return round;
}

/*
 * An error is put down to its topic alone, since the sinks of other topics need these answers too.
 */
static void
take_message(Round *round, const rd_kafka_message_t *message)
{
	rd_kafka_topic_partition_t *place =
		message->rkt ? rd_kafka_topic_partition_list_find(
						   round->list, rd_kafka_topic_name(message->rkt), message->partition)
					 : NULL;
	int slot = place ? place - round->list->elems : -1;
	SpotCheck *check = place ? round->spot_checks[slot] : NULL;

	if (check == NULL)
		return;
	round->spot_checks[slot] = NULL;
	round->unanswered--;
	if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR &&
		message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
	{
		round->topics[slot]->error = message->err;
		return;
	}
	check->answered = true;
	if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
		check->found = (Fingerprint){message->offset,
									 fingerprint_hash((Bytes){message->key, message->key_len},
													  (Bytes){message->payload, message->len},
													  message_time(message)),
									 message_epoch(message)};

	/* If the record is gone, ask whether compaction has been turned on since we last looked. */
	round->topics[slot]->wants_settings |= check->found.offset != check->offset;
}

static bool
run_round(Metadata *metadata, rd_kafka_t *client, Round *round)
{
	rd_kafka_resp_err_t error = rd_kafka_assign(client, round->list);
	bool ok = error == RD_KAFKA_RESP_ERR_NO_ERROR || metadata_fail(metadata, error);
	time_t give_up_at = time(NULL) + 2 * BROKER_TIMEOUT_MS / 1000;

	while (ok && round->unanswered > 0)
	{
		rd_kafka_message_t *message = rd_kafka_consumer_poll(client, 100);

		if (message != NULL)
		{
			take_message(round, message);
			rd_kafka_message_destroy(message);
		}
		if (round->unanswered > 0 && time(NULL) > give_up_at)
			ok = metadata_fail(metadata, RD_KAFKA_RESP_ERR__TIMED_OUT);
	}
	rd_kafka_assign(client, NULL);
	return ok;
}

bool
spot_checks_run(Metadata *metadata, rd_kafka_t *client)
{
	rd_kafka_message_t *leftover;
	instr_time start;
	instr_time end;
	bool ok = true;
	bool asked;

	INSTR_TIME_SET_CURRENT(start);
	do
	{
		Round round = plan_round(metadata);

		asked = round.unanswered > 0;
		if (asked)
			ok = run_round(metadata, client, &round);
		rd_kafka_topic_partition_list_destroy(round.list);
		while ((leftover = rd_kafka_consumer_poll(client, 0)) != NULL)
			rd_kafka_message_destroy(leftover);
	} while (ok && asked);
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_SUBTRACT(end, start);
	metadata->spot_checks_us = INSTR_TIME_GET_MICROSEC(end);
	return ok;
}
