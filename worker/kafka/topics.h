/*
 * topics.h
 *		Which topics a sink reads, and what a session can find out about them.
 */
#ifndef LWW_TOPICS_H
#define LWW_TOPICS_H

#include "catalog/sink.h"
#include "kafka/metadata_thread.h"

#define topic_is_pattern(entry) (((const char *) (entry))[0] == '^')

/* "entries" is a List of names and patterns, as in a sink's topics. */
extern void topics_check(List *entries);
extern bool topics_have_pattern(List *entries);
extern bool topics_include(List *entries, const char *topic);

/* Raises unless the sink's topics include this one. */
extern void topics_check_read_by(const Sink *sink, const char *topic);

/* The names among the entries, and those of the Metadata's all_names that a pattern matches. */
extern List *topics_expand(List *entries, const Metadata *metadata);

/* Why the fetch has failed, or the topic cannot be read in full; NULL if all is well. */
extern char *metadata_problem(const Metadata *metadata, const KafkaOptions *options);
extern char *topic_problem(const TopicMetadata *topic, const KafkaOptions *options);
#define topic_is_absent(topic) ((topic)->error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)

/*
 * Prepares a Metadata that asks about the topics.  Patterns take a fetch of their own first; if
 * that fails, its Metadata is returned, with the error.
 */
extern Metadata *topics_prepare_metadata(MetadataThread *thread, List *entries);

/*
 * Fetches the topics' metadata, and raises if any is missing.  It lasts as long as the current
 * memory context.
 */
extern Metadata *topics_fetch_metadata(const KafkaOptions *options, List *entries);

/* Raises unless the topic has the partition. */
extern const PartitionMetadata *topic_partition(const TopicMetadata *topic, int32 partition);

#endif
