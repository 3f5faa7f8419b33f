/*
 * survey.h
 *		Asks a cluster which partitions some topics have, and where each starts and ends.
 *
 * A Survey passes between threads, so it is in malloc's memory, and has one owner at a time.
 */
#ifndef LWW_SURVEY_H
#define LWW_SURVEY_H

#include "catalog/offsets.h"
#include "decode/record.h"
#include "kafka/oauth.h"
#include "kafka/options.h"

#define TOPIC_NAME_SIZE 250

typedef struct SurveyPartition
{
	bool answered; /* false while it has no leader */
	int64 start;
	int64 end;    /* below any open transaction */
	int64 sought; /* at the survey's time or in its group; negative if there is none */
} SurveyPartition;

/* Reads the first record at or after an offset. */
typedef struct Probe
{
	struct Probe *next;
	int32 partition;
	int64 offset;
	bool answered; /* false if the offset is outside the log */
	Fingerprint found;
} Probe;

typedef struct SurveyTopic
{
	struct SurveyTopic *next;
	char name[TOPIC_NAME_SIZE];
	bool wants_settings;
	Probe *probes;

	rd_kafka_resp_err_t error;
	pg_uuid_t id; /* zero if it is not known */
	int npartitions;
	SurveyPartition *partitions;
	bool has_settings; /* false too if we may not see them */
	bool is_compacted;
	int64 delete_retention_ms;

	rd_kafka_topic_t *handle; /* only while the survey is carried out */
} SurveyTopic;

typedef struct Survey
{
	SurveyTopic *topics;
	Token *token; /* to sign in with, or NULL */
	bool wants_all_names;
	bool wants_time;
	int64 time_ms;
	bool wants_group; /* the one that the surveyor was started with */

	char error[512];               /* empty unless the survey as a whole has failed */
	rd_kafka_resp_err_t complaint; /* the kind of that error, if the client has reported it */
	char *all_names;               /* each terminated, and an empty one last */
	bool group_has_members;
	int64 probing_us;
} Survey;

/* For the main thread.  Adding what is there already returns that. */
extern Survey *survey_create(void);
extern SurveyTopic *survey_add_topic(Survey *survey, const char *name);
extern void survey_set_token(Survey *survey, const Token *token);
extern void survey_add_probe(SurveyTopic *topic, int32 partition, int64 offset);

/* For any thread. */
extern SurveyTopic *survey_find_topic(const Survey *survey, const char *name);
extern Probe *survey_find_probe(const SurveyTopic *topic, int32 partition, int64 offset);
extern void survey_free(Survey *survey);

/* The hash by which a Fingerprint knows its record. */
extern uint64 fingerprint_hash(Bytes key, Bytes value, TimestampTz time);

#endif
