/*
 * offset_versions.h
 *		Protects a sink that uses Kafka's offsets as its versions.
 *
 * Offsets order a key's records only while the key stays in one partition of one log.  So such a
 * sink must stop for good if its topic gains partitions or is made again.
 */
#ifndef LWW_OFFSET_VERSIONS_H
#define LWW_OFFSET_VERSIONS_H

#include "catalog/sink.h"
#include "compat.h"

/* In a transaction: is the record's offset part of the sink's version? */
extern bool offsets_are_versions(const Sink *sink);

/* Raises that the sink cannot go on.  "what" says what has happened to the topic. */
pg_noreturn extern void offset_versions_refuse(const char *what);

#endif
