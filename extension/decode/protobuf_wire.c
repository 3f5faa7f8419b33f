/*
 * protobuf_wire.c
 *		Cuts a Protobuf message into its fields.  Records and descriptors are both read so.
 */
#include "postgres.h"

#include "decode/protobuf_wire.h"

#define MAX_FIELD_NUMBER ((1 << 29) - 1)

void
wire_read_scalar(Input *input, WireField *field)
{
	if (field->type == WIRE_VARINT)
		field->scalar = input_varint(input);
	else
		field->scalar = field->type == WIRE_FIXED64 ? input_fixed64(input) : input_fixed32(input);
}

/* Reads one field; but of a group only the tag that begins or ends it. */
static inline void
read_field(Input *message, WireField *field)
{
	uint64 tag = input_varint(message);

	if (tag >> 3 == 0 || tag >> 3 > MAX_FIELD_NUMBER || (tag & 7) > WIRE_FIXED32)
		input_refuse(message, "It has a field with an invalid tag.");
	*field = (WireField){tag >> 3, tag & 7};
	if (field->type == WIRE_BYTES)
		field->bytes = input_take(message, input_varint(message));
	else if (field->type != WIRE_GROUP && field->type != WIRE_GROUP_END)
		wire_read_scalar(message, field);
}

bool
wire_next(Input *message, WireField *field)
{
	WireField inner;
	const uint8 *start;

	if (message->at == message->end)
		return false;
	read_field(message, field);
	if (field->type != WIRE_GROUP && field->type != WIRE_GROUP_END)
		return true;

	/* A group has no length, so read on to the tag that ends it. */
	start = message->at;
	inner = *field;
	for (int depth = field->type == WIRE_GROUP; depth > 0;
		 depth += (inner.type == WIRE_GROUP) - (inner.type == WIRE_GROUP_END))
	{
		field->bytes = (Bytes){(const char *) start, message->at - start};
		read_field(message, &inner);
	}
	if (field->type == WIRE_GROUP_END || inner.number != field->number)
		input_refuse(message, "It has the end of a group that it has not begun.");
	return true;
}

WireField
wire_find(Input message, uint32 number, WireType type)
{
	WireField found = {.bytes = {"", 0}};
	WireField field;

	while (wire_next(&message, &field))
		if (field.number == number && field.type == type)
			found = field;
	return found;
}
