/*
 * schema.h
 *		The schema that a record was written with, compiled into a plan for reading it.
 */
#ifndef LWW_SCHEMA_H
#define LWW_SCHEMA_H

#include "nodes/pg_list.h"

#include "decode/frame.h"
#include "decode/value.h"

/* Of one schema's text, or of a registry's answer. */
#define SCHEMA_MAX_BYTES (4 * 1024 * 1024)

/* What a schema says about a value beyond its kind. */
typedef struct Meaning
{
	Encoding encoding;
	Oid type; /* that holds any such value */
	int16 scale;
} Meaning;

typedef struct SchemaField
{
	Bytes name;
	Oid type;
} SchemaField;

typedef struct WriterSchema WriterSchema;

struct WriterSchema
{
	const char *format;

	/* The names in the result belong to the schema. */
	const Value *(*decode)(const WriterSchema *schema, const Frame *frame);

	/* The SchemaFields of the record that a List of names leads to; NIL if it is none. */
	List *(*fields)(const WriterSchema *schema, const Frame *frame, List *path);
};

/*
 * Each takes a List of Bytes: the texts that a schema refers to, and last its own.  The result is
 * in the current memory context.  A schema that cannot be used raises a data exception.
 */
extern const WriterSchema *avro_compile(List *texts);
extern const WriterSchema *protobuf_compile(List *texts);

extern List *schema_add_field(List *fields, Bytes name, Oid type);

/* An array's type, or jsonb if PostgreSQL has no array that can hold any list of these. */
extern Oid schema_array_type(Oid element);

#endif
