/*
 * options.h
 *		How to reach a Kafka cluster: the options of an lww_kafka server and its user mapping.
 */
#ifndef LWW_OPTIONS_H
#define LWW_OPTIONS_H

#include <librdkafka/rdkafka.h>

#include "nodes/pg_list.h"

#include "kafka/token.h"

typedef struct KafkaOptions
{
	char *server;
	List *options;     /* DefElems, including secrets and what security.c has added */
	char *group;       /* the consumer group to which offsets are copied */
	char *file_times;  /* changes when a file that an option names does */
	TokenCache *oauth; /* NULL unless the mechanism is OAUTHBEARER */
} KafkaOptions;

/* Raises unless the role may use the server. */
extern KafkaOptions *options_load(const char *server, Oid role);

/* The copy starts without an OAuth token. */
extern KafkaOptions *options_copy(const KafkaOptions *options);
extern bool options_equal(const KafkaOptions *a, const KafkaOptions *b);

/* Returns NULL if the option is not set. */
extern const char *options_get(const KafkaOptions *options, const char *name);

/* Raises if librdkafka does not accept this value for its property. */
extern void options_check_property(const char *name, const char *value);

typedef struct Property
{
	const char *name; /* NULL ends a list */
	const char *value;
} Property;

/*
 * Returns a configuration for librdkafka, which the caller owns.  "fixed" overrides the options.
 * Raises if the options for TLS and sign-in contradict each other.
 */
extern rd_kafka_conf_t *options_to_conf(const KafkaOptions *options, const Property *fixed);

/* Returns a copy of a message from librdkafka in plain ASCII, with the secrets starred out. */
extern char *options_redact(const KafkaOptions *options, const char *text);

#endif
