/*
 * inquiry.h
 *		The requests that answer a survey.
 *
 * They block, so they run in a surveyor's thread, and must not call PostgreSQL.
 */
#ifndef LWW_INQUIRY_H
#define LWW_INQUIRY_H

#include "kafka/survey.h"
#include "kafka/versions.h"

#define REQUEST_TIMEOUT_MS 5000

typedef rd_kafka_topic_partition_list_t PartitionList;

extern void survey_carry_out(Survey *survey, rd_kafka_t *client);

/* Its steps in other files.  Like survey_fail, they return whether to go on. */
extern bool inquire_settings(Survey *survey, rd_kafka_t *client);
extern bool inquire_ids(Survey *survey, rd_kafka_t *client);
extern bool inquire_members(Survey *survey, rd_kafka_t *client);
extern bool inquire_probes(Survey *survey, rd_kafka_t *client);
extern bool survey_fail(Survey *survey, rd_kafka_resp_err_t error);

/* A message's time, or DT_NOBEGIN.  For any thread. */
extern TimestampTz message_time(const rd_kafka_message_t *message);

#endif
