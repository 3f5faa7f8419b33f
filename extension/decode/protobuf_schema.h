/*
 * protobuf_schema.h
 *		Private to the Protobuf format: a whole schema, with its types linked.
 */
#ifndef LWW_PROTOBUF_SCHEMA_H
#define LWW_PROTOBUF_SCHEMA_H

#include "decode/protobuf_descriptor.h"

/* Fills an empty schema from the texts that a Format's "compile" takes. */
extern void protobuf_schema_load(ProtoSchema *schema, List *texts);

/* Finds which of the schema's messages a record is, and sets "fields" to that message's bytes. */
extern const ProtoType *protobuf_open(const ProtoSchema *schema, const Frame *frame, Input *fields);

/* As a WriterSchema's "fields". */
extern List *protobuf_message_fields(const ProtoType *type, List *path);

#endif
