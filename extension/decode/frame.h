/*
 * frame.h
 *		Splits a key or a value into the id of the schema that it was written with, and its payload.
 *
 * Serializers that use a schema registry "frame" their bytes: they put the id in a prefix, or in
 * a header of the record.  A Frame points into the record.
 */
#ifndef LWW_FRAME_H
#define LWW_FRAME_H

#include "utils/uuid.h"

#include "decode/record.h"

typedef enum SchemaIdKind
{
	SCHEMA_ID_NONE,
	SCHEMA_ID_PLAIN,  /* Confluent's id, which Apicurio calls the content id */
	SCHEMA_ID_GLOBAL, /* Apicurio's global id */
	SCHEMA_ID_GUID,
} SchemaIdKind;

typedef struct SchemaId
{
	SchemaIdKind kind;
	uint64 number;
	pg_uuid_t guid;
} SchemaId;

typedef struct Frame
{
	const char *what; /* "key" or "value" */
	SchemaId id;
	Bytes payload;

	/* Protobuf must also say which of the schema's messages it is, in one of these ways. */
	bool payload_names_message;
	Bytes message_indexes;
	Bytes message_name;
} Frame;

/* A frame with no id, whose payload is all of the bytes. */
extern Frame frame_bare(Bytes bytes, const char *what);

/* Takes the id from a prefix.  The frame is bare if there is none. */
extern Frame frame_by_prefix(Bytes bytes, const char *what);

/* Takes the id from the record's headers, or else from a prefix. */
extern Frame frame_read(const Record *record, bool is_key);

/* The id as a registry writes it. */
extern char *schema_id_text(const SchemaId *id);

#endif
