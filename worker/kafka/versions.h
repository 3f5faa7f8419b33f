/*
 * versions.h
 *		What later versions of librdkafka have added.
 *
 * A new function depends on the headers that we are built with, and a new behaviour on the library
 * that is loaded.
 */
#ifndef LWW_VERSIONS_H
#define LWW_VERSIONS_H

#include <librdkafka/rdkafka.h>

#if RD_KAFKA_VERSION < 0x020002ff
#error "lww_sink needs librdkafka 2.0.2 or later"
#endif

/* That of the leader which took the message, or -1. */
#if RD_KAFKA_VERSION >= 0x020100ff
#define message_epoch rd_kafka_message_leader_epoch
#else
#define message_epoch(message) (-1)
#endif

/* A fetcher that found the queue full can be told to look again soon. */
#define HAS_QUEUE_BACKOFF (rd_kafka_version() >= 0x020200ff)

#define HAS_TOPIC_IDS (RD_KAFKA_VERSION >= 0x020300ff)

/* Before this it sent its own nonce twice, which brokers put up with until Kafka 4. */
#define HAS_STRICT_SCRAM (rd_kafka_version() >= 0x020601ff)

#endif
