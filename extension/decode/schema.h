/*
 * schema.h
 *		The schema that a record was written with, compiled into a plan for reading it.
 */
#ifndef LWW_SCHEMA_H
#define LWW_SCHEMA_H

#include "nodes/pg_list.h"

#include "decode/frame.h"
#include "decode/value.h"

/* The limit on one schema's text, and on a registry's answer. */
#define SCHEMA_MAX_BYTES (4 * 1024 * 1024)

/* What a schema says about a value beyond its kind. */
typedef struct DeclaredType
{
	Encoding encoding;
	Oid sql_type; /* of a column that can hold any such value */
	int16 scale;
} DeclaredType;

typedef struct SchemaField
{
	Bytes name;
	Oid type;
} SchemaField;

typedef struct WriterSchema WriterSchema;

struct WriterSchema
{
	const char *format; /* its name */

	/* Reads a record's payload.  The names in the result point into the schema. */
	const Value *(*decode)(const WriterSchema *schema, const Frame *frame);

	/* Lists the SchemaFields of the object that a List of names leads to; NIL if it is none. */
	List *(*fields)(const WriterSchema *schema, const Frame *frame, List *path);
};

/* Appends a SchemaField, with a copy of the name. */
extern List *schema_add_field(List *fields, Bytes name, Oid type);

/* An array's type, or jsonb if PostgreSQL has no array that can hold any list of these. */
extern Oid schema_array_type(Oid element);

#endif
