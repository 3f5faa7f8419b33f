/*
 * protobuf_descriptor.h
 *		Private to the Protobuf format: the messages and enums that a schema defines.
 */
#ifndef LWW_PROTOBUF_DESCRIPTOR_H
#define LWW_PROTOBUF_DESCRIPTOR_H

#include "decode/protobuf_known.h"
#include "decode/schema.h"

/* The type of a field, numbered as in a descriptor. */
typedef enum ProtoKind
{
	PROTO_UNRESOLVED,
	PROTO_DOUBLE,
	PROTO_FLOAT,
	PROTO_INT64,
	PROTO_UINT64,
	PROTO_INT32,
	PROTO_FIXED64,
	PROTO_FIXED32,
	PROTO_BOOL,
	PROTO_STRING,
	PROTO_GROUP,
	PROTO_MESSAGE,
	PROTO_BYTES,
	PROTO_UINT32,
	PROTO_ENUM,
	PROTO_SFIXED32,
	PROTO_SFIXED64,
	PROTO_SINT32,
	PROTO_SINT64,
	PROTO_KIND_COUNT
} ProtoKind;

typedef struct ProtoType ProtoType;

/* A field of a message; or a value of an enum, which has only a name and a number. */
typedef struct ProtoField
{
	Bytes name;
	int32 number;
	ProtoKind kind;
	bool is_repeated;
	bool has_presence; /* when absent, it is left out instead of being zero */
	int oneof;         /* the index of the oneof that it is in, or -1 */
	const char *type_name;
	const ProtoType *type; /* of a message, a group or an enum */
} ProtoField;

/* A message or an enum. */
struct ProtoType
{
	const char *full_name;
	bool is_enum;
	bool is_map_entry;
	int nfields;
	ProtoField *fields; /* sorted by number */
	int noneofs;
	List *nested; /* the messages within it, as a record's indexes count them */
	const KnownMessage *known;
};

typedef struct ProtoSchema
{
	WriterSchema schema;
	List *messages; /* those at the top level of its own file */
	List *types;    /* all messages and enums, with those of its imports */
} ProtoSchema;

#define field_is_map(field)                                                                        \
	((field)->is_repeated && (field)->type != NULL && (field)->type->is_map_entry)

/*
 * Adds the types of a .proto text, or of a descriptor in base64, and makes "messages" those of that
 * file.  The fields' type names are left unresolved.
 */
extern void descriptor_load(ProtoSchema *schema, Bytes text);

#endif
