/*
 * client.h
 *		What every use of a librdkafka client needs.  All of it is safe in any thread.
 */
#ifndef LWW_CLIENT_H
#define LWW_CLIENT_H

#include "common/int.h"

#include "decode/record.h"
#include "kafka/versions.h"

/* How long a broker may take to answer one request. */
#define BROKER_TIMEOUT_MS 5000

typedef rd_kafka_topic_partition_list_t PartitionList;

/* A message's time, or DT_NOBEGIN if it has none. */
static inline TimestampTz
message_time(const rd_kafka_message_t *message)
{
	int64 milliseconds = rd_kafka_message_timestamp(message, NULL);
	TimestampTz time;

	if (milliseconds < 0 || pg_mul_s64_overflow(milliseconds, 1000, &time))
		return DT_NOBEGIN;
	return time - UNIX_TO_POSTGRES_USECS;
}

#endif
