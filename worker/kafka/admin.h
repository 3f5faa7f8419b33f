/*
 * admin.h
 *		Fetches the parts of a Metadata that need Kafka's administrative requests.
 *
 * These block, so they run in the metadata thread, and must not call PostgreSQL.  Each returns
 * false after it has put an error in the Metadata.
 */
#ifndef LWW_ADMIN_H
#define LWW_ADMIN_H

#include "kafka/metadata.h"

/* The compaction settings of the topics that have wants_settings. */
extern bool admin_fetch_settings(Metadata *metadata, rd_kafka_t *client);

/* The topics' ids, if librdkafka and the brokers know of such. */
extern bool admin_fetch_ids(Metadata *metadata, rd_kafka_t *client);

/* Whether the client's consumer group has members. */
extern bool admin_fetch_members(Metadata *metadata, rd_kafka_t *client);

#endif
