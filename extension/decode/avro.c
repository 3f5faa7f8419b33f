/*
 * avro.c
 *		Reads Avro's binary encoding, by the writer's schema alone.
 *
 * There is no reader's schema: the mapping matches fields to columns by name.  A union is just
 * the value of its branch.  Apache's C library is not used, since it trusts lengths and counts.
 */
#include "postgres.h"

#include "decode/avro.h"
#include "decode/tape.h"

static Value *read_value(Tape *tape, const AvroType *type, Bytes name);

static inline int64
read_long(Cursor *input)
{
	return from_zigzag(cursor_varint(input));
}

/* A negative length is a huge one. */
static inline Bytes
read_bytes(Cursor *input)
{
	return cursor_bytes(input, read_long(input));
}

static int64
read_within(Cursor *input, int64 least, int64 most, const char *otherwise)
{
	int64 number = read_long(input);

	if (number < least || number > most)
		cursor_refuse(input, otherwise);
	return number;
}

static Value *
read_record(Tape *tape, const AvroType *type, Bytes name)
{
	uint32 record = tape_open(tape, name, VALUE_OBJECT);

	for (int i = 0; i < type->count; i++)
		read_value(tape, type->types[i], type->names[i]);
	return tape_close(tape, record);
}

/* Items may take no bytes, so it is the tape's budget that bounds a count. */
static Value *
read_blocks(Tape *tape, const AvroType *type, Bytes name)
{
	Cursor *input = &tape->input;
	uint32 container = tape_open(tape, name, type->kind == AVRO_MAP ? VALUE_OBJECT : VALUE_ARRAY);
	int64 count;

	while ((count = read_within(input, -VALUE_MAX_COUNT, VALUE_MAX_COUNT,
								"It has a count that is too large.")) != 0)
	{
		/* A negative count is followed by the block's size, for those who skip it. */
		if (count < 0)
			read_long(input);
		for (count = labs(count); count > 0; count--)
		{
			Bytes key = type->kind == AVRO_MAP ? read_bytes(input) : NO_NAME;

			if (key.data != NULL)
				tape_check_utf8(tape, key);
			read_value(tape, type->types[0], key);
		}
	}
	return tape_close(tape, container);
}

static Value *
read_uuid(Tape *tape, Bytes name)
{
	SchemaId id = {SCHEMA_ID_GUID};

	memcpy(id.guid.data, cursor_bytes(&tape->input, UUID_LEN).data, UUID_LEN);
	return tape_add_text(tape, name, VALUE_STRING, schema_id_text(&id));
}

static Value *
read_duration(Tape *tape, Bytes name)
{
	uint32 months = cursor_little_endian(&tape->input, 4);
	uint32 days = cursor_little_endian(&tape->input, 4);
	uint32 milliseconds = cursor_little_endian(&tape->input, 4);

	return tape_add_text(
		tape, name, VALUE_STRING,
		psprintf("P%uM%uDT%u.%03uS", months, days, milliseconds / 1000, milliseconds % 1000));
}

/* Its bytes hold the unscaled integer's bytes, and then the scale. */
static Value *
read_big_decimal(Tape *tape, Bytes name)
{
	Cursor inner = cursor_within(&tape->input, read_bytes(&tape->input));
	Value *value = tape_add_bytes(tape, name, read_bytes(&inner));

	value->encoding = ENCODING_DECIMAL;
	value->scale = read_within(&inner, -PG_INT16_MAX, PG_INT16_MAX,
							   "It has a decimal whose scale is too large.");
	return value;
}

static Value *
read_plain(Tape *tape, const AvroType *type, Bytes name)
{
	Cursor *input = &tape->input;
	uint64 byte;

	switch (type->kind)
	{
		case AVRO_BOOLEAN:
			if ((byte = cursor_little_endian(input, 1)) > 1)
				cursor_refuse(input, "It has a boolean that is neither 0 nor 1.");
			return tape_add_text(tape, name, VALUE_BOOLEAN, byte ? "true" : "false");
		case AVRO_INT:
			return tape_add_integer(tape, name,
									read_within(input, PG_INT32_MIN, PG_INT32_MAX,
												"It has an int of more than 32 bits."));
		case AVRO_LONG:
			return tape_add_integer(tape, name, read_long(input));
		case AVRO_FLOAT:
			return tape_add_float(tape, name, cursor_little_endian(input, 4), 4);
		case AVRO_DOUBLE:
			return tape_add_float(tape, name, cursor_little_endian(input, 8), 8);
		case AVRO_BYTES:
			return tape_add_bytes(tape, name, read_bytes(input));
		case AVRO_STRING:
			return tape_add_string(tape, name, read_bytes(input));
		case AVRO_FIXED:
			return tape_add_bytes(tape, name, cursor_bytes(input, type->count));
		case AVRO_ENUM:
			return tape_add(tape, name, VALUE_STRING,
							type->names[read_within(input, 0, type->count - 1,
													"It has a symbol that its enum lacks.")]);
		case AVRO_RECORD:
			return read_record(tape, type, name);
		case AVRO_ARRAY:
		case AVRO_MAP:
			return read_blocks(tape, type, name);
		case AVRO_UUID:
			return read_uuid(tape, name);
		case AVRO_DURATION:
			return read_duration(tape, name);
		case AVRO_BIG_DECIMAL:
			return read_big_decimal(tape, name);
		default:
			return tape_add_text(tape, name, VALUE_NULL, "null");
	}
}

static inline void
give_meaning(Value *value, const AvroType *type)
{
	if (type->meaning.encoding > ENCODING_FLOAT)
	{
		value->encoding = type->meaning.encoding;
		value->scale = type->meaning.scale;
	}
}

/* No union holds a union, so the recursion is bounded by the tape's depth. */
static Value *
read_value(Tape *tape, const AvroType *type, Bytes name)
{
	Value *value;

	if (type->kind == AVRO_UNION)
		type = type->types[read_within(&tape->input, 0, type->count - 1,
									   "It has a branch that its union lacks.")];
	value = read_plain(tape, type, name);
	give_meaning(value, type);
	return value;
}

/* By a prefix of its form, or by its header. */
static bool
is_framed_by_confluent(const Frame *frame)
{
	return frame->id.kind != SCHEMA_ID_GLOBAL &&
		   (frame->payload_names_message || frame->message_indexes.data != NULL);
}

const Value *
avro_decode(const WriterSchema *schema, const Frame *frame)
{
	const AvroType *root = ((const AvroSchema *) schema)->root;
	Tape tape = tape_begin(cursor_over(frame->payload, frame->what, "Avro"));

	/* Where the whole schema is "bytes", Confluent's serializers write no length. */
	if (root->kind == AVRO_BYTES && is_framed_by_confluent(frame))
		give_meaning(tape_add_bytes(&tape, NO_NAME, cursor_bytes(&tape.input, frame->payload.len)),
					 root);
	else
		read_value(&tape, root, NO_NAME);
	if (tape.input.at < tape.input.end)
		cursor_refuse(
			&tape.input,
			frame->id.kind == SCHEMA_ID_NONE &&
					frame_by_prefix(frame->payload, NULL).id.kind != SCHEMA_ID_NONE
				? "Bytes are left over. If it starts with a registry's prefix, give the schema under that id."
				: "Bytes are left over, so it was written with another schema.");
	return tape.values;
}
