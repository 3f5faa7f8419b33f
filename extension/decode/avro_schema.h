/*
 * avro_schema.h
 *		Private to the Avro format: a compiled schema.
 */
#ifndef LWW_AVRO_SCHEMA_H
#define LWW_AVRO_SCHEMA_H

#include "decode/schema.h"

typedef enum AvroKind
{
	AVRO_NULL,
	AVRO_BOOLEAN,
	AVRO_INT,
	AVRO_LONG,
	AVRO_FLOAT,
	AVRO_DOUBLE,
	AVRO_BYTES,
	AVRO_STRING,
	AVRO_RECORD,
	AVRO_ENUM,
	AVRO_FIXED,
	AVRO_ARRAY,
	AVRO_MAP,
	AVRO_UNION,

	/* Logical types that no Encoding describes. */
	AVRO_UUID,
	AVRO_DURATION,
	AVRO_BIG_DECIMAL,
} AvroKind;

/* A named type may hold itself, so these form a graph. */
typedef struct AvroType
{
	AvroKind kind;
	DeclaredType declared;
	const char *full_name; /* of a named type */
	int count;             /* of fields, symbols or branches; or of bytes, if it is fixed */
	Bytes *names;          /* of fields or symbols */

	/* Of fields or branches.  An array or a map has one, for its items. */
	const struct AvroType **types;
} AvroType;

/* As a Format's "compile".  Returns the type of a whole record. */
extern const AvroType *avro_schema_compile(List *texts);

/* As a WriterSchema's "fields". */
extern List *avro_schema_fields(const AvroType *type, List *path);

#endif
