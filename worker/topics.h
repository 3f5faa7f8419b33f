/*
 * topics.h
 *		Which topics a sink reads, and where in them it starts.
 */
#ifndef LWW_TOPICS_H
#define LWW_TOPICS_H

#include "catalog/sink.h"
#include "kafka/survey.h"

/* Raises unless each of the sink's topics is a valid name. */
extern void topics_check(const Sink *sink);

extern bool topics_include(const Sink *sink, const char *topic);

/* Why the survey has no partitions for the topic, or NULL if it has. */
extern char *topic_problem(const Survey *survey, const SurveyTopic *topic,
						   const KafkaOptions *options);

/*
 * Asks the cluster where "start_from" is in these topics, and returns a List of Positions.
 * Unless "must_succeed", what cannot be found out about 'earliest' is only a warning: a
 * partition that has no stored offset starts there anyway.
 */
extern List *topics_resolve_start(const Sink *sink, List *topics, const char *start_from,
								  bool must_succeed);

/* The one partition's range of offsets.  Raises if the cluster does not say. */
extern SurveyPartition topics_find_partition(const Sink *sink, const char *topic, int32 partition);

#endif
