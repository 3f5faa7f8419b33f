/*
 * avro.h
 *		Private to the Avro format: a compiled schema.
 */
#ifndef LWW_AVRO_H
#define LWW_AVRO_H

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
	Meaning meaning;
	const char *full_name; /* of a named type */
	int count;             /* of fields, symbols or branches; or of bytes, if it is fixed */
	Bytes *names;          /* of fields or symbols */
	const struct AvroType *
		*types; /* of fields or branches; or one, of an array's or a map's items */
} AvroType;

typedef struct AvroSchema
{
	WriterSchema schema;
	const AvroType *root;
} AvroSchema;

extern const Value *avro_decode(const WriterSchema *schema, const Frame *frame);

#endif
