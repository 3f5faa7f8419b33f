/*
 * survey.h
 *		Asks a cluster which partitions some topics have, and where each starts and ends.
 *
 * A Survey passes between threads, so it is in malloc's memory, and has one owner at a time.
 */
#ifndef LWW_SURVEY_H
#define LWW_SURVEY_H

#include "kafka/options.h"

#define TOPIC_NAME_SIZE 250

typedef struct SurveyPartition
{
	bool answered; /* false while it has no leader */
	int64 start;
	int64 end; /* below any open transaction */
} SurveyPartition;

typedef struct SurveyTopic
{
	struct SurveyTopic *next;
	char name[TOPIC_NAME_SIZE];
	rd_kafka_resp_err_t error;
	int npartitions;
	SurveyPartition *partitions;
	rd_kafka_topic_t *handle; /* only while the survey is carried out */
} SurveyTopic;

typedef struct Survey
{
	SurveyTopic *topics;
	char error[512]; /* empty unless the survey as a whole has failed */
} Survey;

/* For the main thread. */
extern Survey *survey_create(void);
extern SurveyTopic *survey_add_topic(Survey *survey, const char *name);

/* For any thread. */
extern SurveyTopic *survey_find_topic(const Survey *survey, const char *name);
extern void survey_free(Survey *survey);

/* Fills in the answers.  This blocks, so it is for a surveyor's thread. */
extern void survey_carry_out(Survey *survey, rd_kafka_t *client);

#endif
