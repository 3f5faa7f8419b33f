/*
 * protobuf_wire.h
 *		Private to the Protobuf format: cuts a message into its fields.
 */
#ifndef LWW_PROTOBUF_WIRE_H
#define LWW_PROTOBUF_WIRE_H

#include "decode/input.h"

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

/* Takes the next field off the message; returns false at its end. */
extern bool wire_next(Input *message, WireField *field);

/* Reads a number of the field's wire type, with no tag before it, as in a packed list. */
extern void wire_read_scalar(Input *input, WireField *field);

/* The last field of that number and type; all zeros if there is none. */
extern WireField wire_find(Input message, uint32 number, WireType type);

#endif
