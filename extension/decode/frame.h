/*
 * frame.h
 *		How a key or a value names the schema that it was written with.
 */
#ifndef LWW_FRAME_H
#define LWW_FRAME_H

#include "utils/uuid.h"

#include "decode/record.h"

typedef enum SchemaIdKind
{
	SCHEMA_ID_NONE,
	SCHEMA_ID_PLAIN,  /* Confluent's, which is Apicurio's content id */
	SCHEMA_ID_GLOBAL, /* Apicurio's other one */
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

/* Without an id, the payload is all of the bytes. */
extern Frame frame_bare(Bytes bytes, const char *what);
extern Frame frame_by_prefix(Bytes bytes, const char *what);

/* By the headers, or else by the prefix. */
extern Frame frame_read(const Record *record, bool is_key);

/* As a registry writes it. */
extern char *schema_id_text(const SchemaId *id);

#endif
