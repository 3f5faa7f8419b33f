/*
 * debezium_record.h
 *		Finds the metadata of a Debezium record, whether that is whole or flattened.
 */
#ifndef LWW_DEBEZIUM_RECORD_H
#define LWW_DEBEZIUM_RECORD_H

#include "path/path.h"

/* The record that is being read.  Each lookup gives NULL for what is absent or null. */
typedef struct DebeziumRecord
{
	Paths *paths;
	const Value *value;
	const Value *source; /* NULL if it is flattened */
	char op;             /* 0 if it does not say */
} DebeziumRecord;

/* Unlike the others, this returns a null header as a null Value. */
extern const Value *debezium_header(const DebeziumRecord *record, const char *name);

/* A field that the flattening has added, to the value or as a header. */
extern const Value *debezium_added_field(const DebeziumRecord *record, const char *prefix,
										 const char *name);

/* A field of the source block, wherever the record has it. */
extern const Value *debezium_source_field(const DebeziumRecord *record, const char *name);

#endif
