/*
 * decode.h
 *		Turns a record's bytes into Values, in whichever format.  Decoders know no tables.
 *
 * Results are allocated in the current memory context.  A record that cannot be decoded raises
 * a data exception that says what it seems to be instead.
 */
#ifndef LWW_DECODE_H
#define LWW_DECODE_H

#include "decode/format.h"
#include "decode/json.h"

/* Finds the schema that a record names, or raises.  The result is good for that record. */
typedef struct SchemaFinder
{
	const WriterSchema *(*find)(struct SchemaFinder *finder, const SchemaId *id);
} SchemaFinder;

/* How a sink reads its values, or its keys. */
typedef struct Decoder
{
	const Format *format;
	bool is_key;

	/* These are set for a format that has schemas, and for keys that borrow them. */
	SchemaFinder *schemas;
	const WriterSchema *bare; /* the one schema of records that name none */
	Bytes bare_message;       /* which of that schema's messages they are */
} Decoder;

/* The format that a setting names; raises if there is none for keys, or for values. */
extern const Format *format_by_name(const char *name, bool is_key);

/* As a Format's "compile", for a schema from a registry, whose type may be NULL. */
extern const WriterSchema *format_compile_registered(const char *type, List *texts);

/* A decoder for the format of that name, as yet without schemas. */
extern Decoder *decoder_create(const char *format, bool is_key);

/* The record's value or key; NULL if it has none. */
extern const Value *decode(const Decoder *decoder, const Record *record);

/* The format of the schema that the record was written with; NULL if it needs none. */
extern const char *decode_schema_format(const Decoder *decoder, const Record *record);

/* As a WriterSchema's "fields"; NIL if the record has no schema. */
extern List *decode_fields(const Decoder *decoder, const Record *record, List *path);

/* An object with a member for each header. */
extern const Value *decode_headers(const Record *record);

#endif
