/*
 * partitioner.c
 *		lww.partition_for: where a producer sends a key.
 */
#include "postgres.h"

#include <librdkafka/rdkafka.h>

#include "fmgr.h"
#include "utils/builtins.h"

#include "compat.h"

PG_FUNCTION_INFO_V1(lww_partition_for);

/* These three use only the key and the number of partitions, so they need no topic. */
static const struct
{
	const char *name;
	int32_t (*choose)(const rd_kafka_topic_t *, const void *, size_t, int32_t, void *, void *);
} partitioners[] = {
	{"murmur2", rd_kafka_msg_partitioner_murmur2},
	{"crc32", rd_kafka_msg_partitioner_consistent},
	{"fnv1a", rd_kafka_msg_partitioner_fnv1a},
};

Datum
lww_partition_for(PG_FUNCTION_ARGS)
{
	bytea *key = PG_GETARG_BYTEA_PP(0);
	int32 partitions = PG_GETARG_INT32(1);
	char *name = text_to_cstring(PG_GETARG_TEXT_PP(2));

	if (partitions < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partitions must be at least 1"));
	for (size_t i = 0; i < lengthof(partitioners); i++)
		if (strcmp(partitioners[i].name, name) == 0)
			PG_RETURN_INT32(partitioners[i].choose(NULL, VARDATA_ANY(key), VARSIZE_ANY_EXHDR(key),
												   partitions, NULL, NULL));
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("partitioner \"%s\" is not known", name),
		errhint(
			"It can be \"murmur2\" (Java's), \"crc32\" (librdkafka's) or \"fnv1a\" (Sarama's)."));
}
