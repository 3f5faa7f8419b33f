/*
 * topics.h
 *		Which topics a sink reads, and what a session can find out about them.
 */
#ifndef LWW_TOPICS_H
#define LWW_TOPICS_H

#include "catalog/sink.h"
#include "kafka/surveyor.h"

#define topic_is_pattern(entry) (((const char *) (entry))[0] == '^')

/* "entries" is a List of names and patterns, as in a sink's topics. */
extern void topics_check(List *entries);
extern bool topics_have_pattern(List *entries);
extern bool topics_include(List *entries, const char *topic);

/* Raises unless the sink's topics include this one. */
extern void topics_check_read_by(const Sink *sink, const char *topic);

/* The names among the entries, and those of the survey's that a pattern matches. */
extern List *topics_expand(List *entries, const Survey *survey);

/* Why the survey has failed, or lacks partitions of the topic; NULL if all is well. */
extern char *survey_problem(const Survey *survey, const KafkaOptions *options);
extern char *topic_problem(const SurveyTopic *topic, const KafkaOptions *options);
#define topic_is_absent(topic) ((topic)->error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)

/* Begins a survey of the topics.  For patterns that takes a survey of its own, which may fail. */
extern Survey *topics_prepare_survey(Surveyor *surveyor, List *entries);

/* Surveys the topics, and raises if anything is missing.  It lasts as the memory context does. */
extern Survey *topics_survey(const KafkaOptions *options, List *entries);

/* Raises unless the topic has the partition. */
extern const SurveyPartition *topic_partition(const SurveyTopic *topic, int32 partition);

#endif
