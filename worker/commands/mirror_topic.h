/*
 * mirror_topic.h
 *		Works out, from a Debezium topic's latest records, the table that would hold them.
 */
#ifndef LWW_MIRROR_TOPIC_H
#define LWW_MIRROR_TOPIC_H

#include "catalog/sink.h"
#include "kafka/metadata.h"
#include "kafka/options.h"

typedef struct Blueprint
{
	const char *format;
	char *table;
	char *definition; /* its columns and key, as SQL */
} Blueprint;

/* Raises, with the reason, if the topic cannot be mirrored. */
extern Blueprint blueprint_of_topic(const KafkaOptions *options, const TopicMetadata *topic);

#endif
