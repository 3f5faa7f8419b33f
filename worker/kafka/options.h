/*
 * options.h
 *		How to reach a Kafka cluster: the options of an lww_kafka server and its user mapping.
 */
#ifndef LWW_OPTIONS_H
#define LWW_OPTIONS_H

#include <librdkafka/rdkafka.h>

#include "nodes/pg_list.h"

typedef struct KafkaOptions
{
	char *server;
	List *options;       /* of DefElems; secrets too */
	char *group;         /* the consumer group to which offsets are copied */
	char *file_stamps;   /* these change when a file that an option names does */
	struct OAuth *oauth; /* NULL unless the mechanism is OAUTHBEARER */
} KafkaOptions;

/* Raises unless the role may use the server. */
extern KafkaOptions *options_load(const char *server, Oid role);
extern KafkaOptions *options_copy(const KafkaOptions *options);
extern bool options_equal(const KafkaOptions *a, const KafkaOptions *b);

/* NULL if it is not set. */
extern const char *options_get(const KafkaOptions *options, const char *name);

typedef struct Property
{
	const char *name; /* NULL ends a list */
	const char *value;
} Property;

/* A configuration for librdkafka, which the caller owns.  "fixed" overrides the options. */
extern rd_kafka_conf_t *options_to_conf(const KafkaOptions *options, const Property *fixed);

/* What librdkafka said, made fit to show: plain ASCII, without any secret. */
extern char *options_redact(const KafkaOptions *options, const char *text);

#endif
