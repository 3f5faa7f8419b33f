/*
 * probe.c
 *		Reads single records for a survey, to tell whether a log is still the one it was.
 *
 * A topic that is deleted and made again has the same name and uses the same offsets, and a
 * consumer that is running goes on in it without a word.  Only the records can tell.
 */
#include "postgres.h"

#include "common/int.h"
#include "portability/instr_time.h"

#include "kafka/inquiry.h"

/* Fetched at once; a partition can be in a round only once. */
#define ROUND_SIZE 64

typedef struct Round
{
	PartitionList *list;
	SurveyTopic *topics[ROUND_SIZE];
	Probe *probes[ROUND_SIZE]; /* NULL once there is nothing to wait for */
	int unanswered;
} Round;

TimestampTz
message_time(const rd_kafka_message_t *message)
{
	int64 milliseconds = rd_kafka_message_timestamp(message, NULL);
	TimestampTz time;

	if (milliseconds < 0 || pg_mul_s64_overflow(milliseconds, 1000, &time))
		return DT_NOBEGIN;
	return time - UNIX_TO_POSTGRES_USECS;
}

static bool
can_ask(const SurveyTopic *topic, const Probe *probe)
{
	const SurveyPartition *range =
		probe->partition < topic->npartitions ? &topic->partitions[probe->partition] : NULL;

	return topic->error == RD_KAFKA_RESP_ERR_NO_ERROR && !probe->answered && range != NULL &&
		   range->answered && probe->offset >= range->start && probe->offset < range->end;
}

static Round
plan_round(const Survey *survey)
{
	Round round = {rd_kafka_topic_partition_list_new(ROUND_SIZE)};

	for (SurveyTopic *topic = survey->topics; topic != NULL; topic = topic->next)
	{
		for (Probe *probe = topic->probes; probe != NULL && round.unanswered < ROUND_SIZE;
			 probe = probe->next)
		{
			if (!can_ask(topic, probe) || rd_kafka_topic_partition_list_find(
											  round.list, topic->name, probe->partition) != NULL)
				continue;
			rd_kafka_topic_partition_list_add(round.list, topic->name, probe->partition)->offset =
				probe->offset;
			round.topics[round.unanswered] = topic;
			round.probes[round.unanswered++] = probe;
		}
	}
	return round;
}

/* A refusal is one topic's trouble: the sinks of the others need this survey too. */
static void
take_message(Round *round, const rd_kafka_message_t *message)
{
	rd_kafka_topic_partition_t *place =
		message->rkt ? rd_kafka_topic_partition_list_find(
						   round->list, rd_kafka_topic_name(message->rkt), message->partition)
					 : NULL;
	int slot = place ? place - round->list->elems : -1;
	Probe *probe = place ? round->probes[slot] : NULL;

	if (probe == NULL)
		return;
	round->probes[slot] = NULL;
	round->unanswered--;
	if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR &&
		message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF)
	{
		round->topics[slot]->error = message->err;
		return;
	}
	probe->answered = true;
	if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
		probe->found = (Fingerprint){message->offset,
									 fingerprint_hash((Bytes){message->key, message->key_len},
													  (Bytes){message->payload, message->len},
													  message_time(message)),
									 message_epoch(message)};

	/* Compaction would explain a record that is gone, and may have been turned on lately. */
	round->topics[slot]->wants_settings |= probe->found.offset != probe->offset;
}

static bool
run_round(Survey *survey, rd_kafka_t *client, Round *round)
{
	rd_kafka_resp_err_t error = rd_kafka_assign(client, round->list);
	bool ok = error == RD_KAFKA_RESP_ERR_NO_ERROR || survey_fail(survey, error);
	time_t give_up_at = time(NULL) + 2 * REQUEST_TIMEOUT_MS / 1000;

	while (ok && round->unanswered > 0)
	{
		rd_kafka_message_t *message = rd_kafka_consumer_poll(client, 100);

		if (message != NULL)
		{
			take_message(round, message);
			rd_kafka_message_destroy(message);
		}
		if (round->unanswered > 0 && time(NULL) > give_up_at)
			ok = survey_fail(survey, RD_KAFKA_RESP_ERR__TIMED_OUT);
	}
	rd_kafka_assign(client, NULL);
	return ok;
}

bool
inquire_probes(Survey *survey, rd_kafka_t *client)
{
	rd_kafka_message_t *leftover;
	instr_time start;
	instr_time end;
	bool ok = true;
	bool asked;

	INSTR_TIME_SET_CURRENT(start);
	do
	{
		Round round = plan_round(survey);

		asked = round.unanswered > 0;
		if (asked)
			ok = run_round(survey, client, &round);
		rd_kafka_topic_partition_list_destroy(round.list);
		while ((leftover = rd_kafka_consumer_poll(client, 0)) != NULL)
			rd_kafka_message_destroy(leftover);
	} while (ok && asked);
	INSTR_TIME_SET_CURRENT(end);
	INSTR_TIME_SUBTRACT(end, start);
	survey->probing_us = INSTR_TIME_GET_MICROSEC(end);
	return ok;
}
