/*
 * debezium.h
 *		Private to the Debezium envelope.
 */
#ifndef LWW_DEBEZIUM_H
#define LWW_DEBEZIUM_H

#include "envelope/envelope.h"

typedef struct Debezium
{
	Envelope envelope;
	Paths *paths;
	const TimestampTz *epochs;
	int nepochs;

	/* The present record. */
	const Value *value;
	const Value *source; /* NULL if it is flattened */
	const Value *row;
	char op; /* 0 if it does not say */
} Debezium;

/* A field of the source block, wherever the record has it; NULL if it is absent or null. */
extern const Value *debezium_source_field(const Debezium *debezium, const char *name);

/* debezium_position.c */
extern Datum debezium_version(Envelope *envelope, TimestampTz *source_time);

#endif
