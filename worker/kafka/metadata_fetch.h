/*
 * metadata_fetch.h
 *		Fills in a Metadata by asking the brokers.
 */
#ifndef LWW_METADATA_FETCH_H
#define LWW_METADATA_FETCH_H

#include "kafka/metadata.h"

/* This blocks, so it runs in the metadata thread, and must not call PostgreSQL. */
extern void metadata_fetch(Metadata *metadata, rd_kafka_t *client);

#endif
