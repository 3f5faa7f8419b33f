/*
 * protobuf_wire.c
 *		Cuts a Protobuf message into its fields.  Records and descriptors are both read so.
 */
#include "postgres.h"

#include "decode/protobuf.h"

#define MAX_FIELD_NUMBER ((1 << 29) - 1)

void
wire_read_scalar(Cursor *cursor, WireField *field)
{
	if (field->type == WIRE_VARINT)
		field->scalar = cursor_varint(cursor);
	else
		field->scalar = cursor_little_endian(cursor, field->type == WIRE_FIXED64 ? 8 : 4);
}

/* Of a group it reads only the tag. */
static inline void
read_field(Cursor *message, WireField *field)
{
	uint64 tag = cursor_varint(message);

	if (tag >> 3 == 0 || tag >> 3 > MAX_FIELD_NUMBER || (tag & 7) > WIRE_FIXED32)
		cursor_refuse(message, "It has a field with an invalid tag.");
	*field = (WireField){tag >> 3, tag & 7};
	if (field->type == WIRE_BYTES)
		field->bytes = cursor_bytes(message, cursor_varint(message));
	else if (field->type != WIRE_GROUP && field->type != WIRE_GROUP_END)
		wire_read_scalar(message, field);
}

bool
wire_next(Cursor *message, WireField *field)
{
	WireField inner;
	const uint8 *start;

	if (message->at == message->end)
		return false;
	read_field(message, field);
	if (field->type != WIRE_GROUP && field->type != WIRE_GROUP_END)
		return true;

	start = message->at;
	inner = *field;
	for (int depth = field->type == WIRE_GROUP; depth > 0;
		 depth += (inner.type == WIRE_GROUP) - (inner.type == WIRE_GROUP_END))
	{
		field->bytes = (Bytes){(const char *) start, message->at - start};
		read_field(message, &inner);
	}
	if (field->type == WIRE_GROUP_END || inner.number != field->number)
		cursor_refuse(message, "It has the end of a group that it has not begun.");
	return true;
}

WireField
wire_find(Cursor message, uint32 number, WireType type)
{
	WireField found = {.bytes = {"", 0}};
	WireField field;

	while (wire_next(&message, &field))
		if (field.number == number && field.type == type)
			found = field;
	return found;
}
