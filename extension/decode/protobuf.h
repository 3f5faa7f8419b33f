/*
 * protobuf.h
 *		Private to the Protobuf format: its wire encoding, and a compiled schema.
 */
#ifndef LWW_PROTOBUF_H
#define LWW_PROTOBUF_H

#include "decode/schema.h"
#include "decode/tape.h"

typedef enum WireType
{
	WIRE_VARINT,
	WIRE_FIXED64,
	WIRE_BYTES,
	WIRE_GROUP,
	WIRE_GROUP_END,
	WIRE_FIXED32,
} WireType;

typedef struct WireField
{
	uint32 number;
	WireType type;
	uint64 scalar;
	Bytes bytes; /* of a string, a message or a group */
} WireField;

/* Numbered as in a descriptor. */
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

/* Or a value of an enum, which has only a name and a number. */
typedef struct ProtoField
{
	Bytes name;
	int32 number;
	ProtoKind kind;
	bool is_repeated;
	bool has_presence; /* if it is absent it is not zero */
	int oneof;         /* or -1 */
	const char *type_name;
	const ProtoType *type; /* of a message, a group or an enum */
} ProtoField;

/* A message of Google's or Confluent's that stands for one value. */
typedef struct KnownMessage
{
	const char *name;
	Oid type;

	/* NULL if it stands for the one field that it has. */
	void (*read)(Tape *tape, Cursor message, Bytes name);
} KnownMessage;

/* A message or an enum. */
struct ProtoType
{
	const char *full_name;
	bool is_enum;
	bool is_map_entry;
	int nfields;
	ProtoField *fields; /* by number */
	int noneofs;
	List *nested; /* the messages that an index counts */
	const KnownMessage *known;
};

typedef struct ProtoSchema
{
	WriterSchema schema;
	List *messages; /* at the top of its own file */
	List *types;    /* all, with those of its imports */
} ProtoSchema;

#define field_is_map(field)                                                                        \
	((field)->is_repeated && (field)->type != NULL && (field)->type->is_map_entry)

/* protobuf_wire.c */
extern bool wire_next(Cursor *message, WireField *field);
extern void wire_read_scalar(Cursor *cursor, WireField *field); /* of the type that it has */

/* The last field of that number and type; all zeros if there is none. */
extern WireField wire_find(Cursor message, uint32 number, WireType type);

/* protobuf_descriptor.c: adds the types of a .proto text or a descriptor in base64. */
extern void descriptor_load(ProtoSchema *schema, Bytes text);

/* protobuf_schema.c: the message that a record is, and a cursor on its fields. */
extern const ProtoType *protobuf_open(const ProtoSchema *schema, const Frame *frame,
									  Cursor *fields);

/* protobuf_known.c */
extern const char *const known_files[]; /* as .proto texts, up to a NULL */
extern const KnownMessage *known_message(const char *full_name);

/* protobuf.c */
extern const Value *protobuf_decode(const WriterSchema *schema, const Frame *frame);

#endif
