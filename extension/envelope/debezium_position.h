/*
 * debezium_position.h
 *		A Debezium record's position in its source's log, as a version.
 */
#ifndef LWW_DEBEZIUM_POSITION_H
#define LWW_DEBEZIUM_POSITION_H

#include "envelope/debezium_record.h"

/* The times at which the source's positions started again. */
typedef struct Epochs
{
	const TimestampTz *starts;
	int count;
} Epochs;

/* As an Envelope's "position".  Raises if the record has none. */
extern Datum debezium_position(const DebeziumRecord *record, Epochs epochs,
							   TimestampTz *source_time);

#endif
