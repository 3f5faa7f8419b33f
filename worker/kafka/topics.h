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

/* The names among the entries, and those of the survey's that a pattern matches. */
extern List *topics_expand(List *entries, const Metadata *metadata);

/* Why the survey has failed, or lacks partitions of the topic; NULL if all is well. */
extern char *metadata_problem(const Metadata *metadata, const KafkaOptions *options);
extern char *topic_problem(const TopicMetadata *topic, const KafkaOptions *options);
#define topic_is_absent(topic) ((topic)->error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)

/* Begins a survey of the topics.  For patterns that takes a survey of its own, which may fail. */
extern Metadata *topics_prepare_metadata(MetadataThread *thread, List *entries);

/* Surveys the topics, and raises if anything is missing.  It lasts as the memory context does. */
extern Metadata *topics_fetch_metadata(const KafkaOptions *options, List *entries);

/* Raises unless the topic has the partition. */
extern const PartitionMetadata *topic_partition(const TopicMetadata *topic, int32 partition);

#endif
