/*
 * decode.h
 *		Bytes to Values.  Decoders know no tables.
 *
 * Results are allocated in the current memory context.  A record that cannot be decoded raises
 * a data exception that says what it seems to be instead.
 */
#ifndef LWW_DECODE_H
#define LWW_DECODE_H

#include "compat.h"
#include "decode/schema.h"

typedef struct Format Format;

/* Finds the schema that a record names, or raises.  The result is good for that record. */
typedef struct SchemaSource
{
	const WriterSchema *(*find)(struct SchemaSource *source, const SchemaId *id);
} SchemaSource;

/* How a sink reads its values, or its keys. */
typedef struct Decoder
{
	const Format *format;
	bool is_key;

	/* For a format that has schemas, and for keys beside it. */
	SchemaSource *schemas;
	const WriterSchema *bare; /* if records name none */
	Bytes bare_message;
} Decoder;

/* For the format that a setting names; raises if there is none. */
extern Decoder *decoder_create(const char *format, bool is_key);

/* NULL if the record has no such bytes. */
extern const Value *decode(const Decoder *decoder, const Record *record);

/* The format of the schema that the record was written with; NULL if it needs none. */
extern const char *decode_schema_format(const Decoder *decoder, const Record *record);

/* As a WriterSchema's "fields"; NIL if the record has no schema. */
extern List *decode_fields(const Decoder *decoder, const Record *record, List *path);

/* These raise that a limit of value.h is passed.  "what" names the bytes: "value", "key". */
pg_noreturn extern void decode_refuse_depth(const char *what);
pg_noreturn extern void decode_refuse_count(const char *what);

/* An object with a member for each header. */
extern const Value *decode_headers(const Record *record);

static inline bool
value_is_named(const Value *member, Bytes name)
{
	return bytes_compare((Bytes){member->name, member->name_len}, name) == 0;
}

/* value.c */
extern const Value *value_make(ValueKind kind, const char *text, int len);

/* By its exact name; NULL if there is none, or if "object" is NULL or no object. */
extern const Value *value_member(const Value *object, const char *name);
extern int value_count_children(const Value *container);

/* Is it there, and a string that is this text? */
extern bool value_is_text(const Value *value, const char *text);

/* "a string", "an object", ... */
extern const char *value_kind_name(const Value *value);

/* Text from a record, made fit for a message: short, and valid in the server's encoding. */
extern char *excerpt(const char *text, int len);

/* json.c */
extern const Value *json_decode(Bytes bytes, const char *what);

/* As json_decode, but NULL where that would raise. */
extern const Value *json_try_decode(Bytes bytes);

/* The bytes as exactly one JSON text, or NULL. */
extern const Value *json_try_parse(Bytes bytes);

#endif
