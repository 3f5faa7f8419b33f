/*
 * avro.c
 *		Reads Avro's binary encoding, by the writer's schema alone.
 *
 * There is no reader's schema: the mapping matches fields to columns by name.  A union is just
 * the value of its branch.  Apache's C library is not used, since it trusts lengths and counts.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "decode/avro.h"
#include "decode/avro_schema.h"
#include "decode/builder.h"
#include "decode/json_document.h"

typedef struct AvroSchema
{
	WriterSchema schema;
	const AvroType *root;
} AvroSchema;

static Value *read_value(Builder *builder, const AvroType *type, Bytes name);

static inline int64
read_long(Input *input)
{
	return from_zigzag(input_varint(input));
}

/* A negative length becomes a huge unsigned one, which input_take() refuses. */
static inline Bytes
read_bytes(Input *input)
{
	return input_take(input, read_long(input));
}

static int64
read_within(Input *input, int64 least, int64 most, const char *otherwise)
{
	int64 number = read_long(input);

	if (number < least || number > most)
		input_refuse(input, otherwise);
	return number;
}

static Value *
read_record(Builder *builder, const AvroType *type, Bytes name)
{
	uint32 record = builder_open(builder, name, VALUE_OBJECT);

	for (int i = 0; i < type->count; i++)
		read_value(builder, type->types[i], type->names[i]);
	return builder_close(builder, record);
}

/* Reads an array or a map.  An item may take no bytes, so only the budget bounds their count. */
static Value *
read_blocks(Builder *builder, const AvroType *type, Bytes name)
{
	Input *input = &builder->input;
	uint32 container =
		builder_open(builder, name, type->kind == AVRO_MAP ? VALUE_OBJECT : VALUE_ARRAY);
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
				builder_check_utf8(builder, key);
			read_value(builder, type->types[0], key);
		}
	}
	return builder_close(builder, container);
}

static Value *
read_uuid(Builder *builder, Bytes name)
{
	Datum uuid = PointerGetDatum(input_take(&builder->input, UUID_LEN).data);

	return builder_add_text(builder, name, VALUE_STRING,
							DatumGetCString(DirectFunctionCall1(uuid_out, uuid)));
}

static Value *
read_duration(Builder *builder, Bytes name)
{
	uint32 months = input_fixed32(&builder->input);
	uint32 days = input_fixed32(&builder->input);
	uint32 milliseconds = input_fixed32(&builder->input);

	return builder_add_text(
		builder, name, VALUE_STRING,
		psprintf("P%uM%uDT%u.%03uS", months, days, milliseconds / 1000, milliseconds % 1000));
}

/* Its bytes hold the unscaled integer's bytes, and then the scale. */
static Value *
read_big_decimal(Builder *builder, Bytes name)
{
	Input inner = input_within(&builder->input, read_bytes(&builder->input));
	Value *value = builder_add_bytes(builder, name, read_bytes(&inner));

	value->encoding = ENCODING_DECIMAL;
	value->scale = read_within(&inner, -PG_INT16_MAX, PG_INT16_MAX,
							   "It has a decimal whose scale is too large.");
	return value;
}

static Value *
read_plain(Builder *builder, const AvroType *type, Bytes name)
{
	Input *input = &builder->input;
	uint8 byte;

	switch (type->kind)
	{
		case AVRO_BOOLEAN:
			if ((byte = *input_take(input, 1).data) > 1)
				input_refuse(input, "It has a boolean that is neither 0 nor 1.");
			return builder_add_text(builder, name, VALUE_BOOLEAN, byte ? "true" : "false");
		case AVRO_INT:
			return builder_add_integer(builder, name,
									   read_within(input, PG_INT32_MIN, PG_INT32_MAX,
												   "It has an int of more than 32 bits."));
		case AVRO_LONG:
			return builder_add_integer(builder, name, read_long(input));
		case AVRO_FLOAT:
			return builder_add_float(builder, name, input_fixed32(input), 4);
		case AVRO_DOUBLE:
			return builder_add_float(builder, name, input_fixed64(input), 8);
		case AVRO_BYTES:
			return builder_add_bytes(builder, name, read_bytes(input));
		case AVRO_STRING:
			return builder_add_string(builder, name, read_bytes(input));
		case AVRO_FIXED:
			return builder_add_bytes(builder, name, input_take(input, type->count));
		case AVRO_ENUM:
			return builder_add(builder, name, VALUE_STRING,
							   type->names[read_within(input, 0, type->count - 1,
													   "It has a symbol that its enum lacks.")]);
		case AVRO_RECORD:
			return read_record(builder, type, name);
		case AVRO_ARRAY:
		case AVRO_MAP:
			return read_blocks(builder, type, name);
		case AVRO_UUID:
			return read_uuid(builder, name);
		case AVRO_DURATION:
			return read_duration(builder, name);
		case AVRO_BIG_DECIMAL:
			return read_big_decimal(builder, name);
		default:
			return builder_add_text(builder, name, VALUE_NULL, "null");
	}
}

static inline void
apply_declared_type(Value *value, const AvroType *type)
{
	if (encoding_is_indirect(type->declared.encoding))
	{
		value->encoding = type->declared.encoding;
		value->scale = type->declared.scale;
	}
}

/* No union holds a union, so the recursion is bounded by the builder's depth. */
static Value *
read_value(Builder *builder, const AvroType *type, Bytes name)
{
	Value *value;

	if (type->kind == AVRO_UNION)
		type = type->types[read_within(&builder->input, 0, type->count - 1,
									   "It has a branch that its union lacks.")];
	value = read_plain(builder, type, name);
	apply_declared_type(value, type);
	return value;
}

/* Did the schema's id come in Confluent's kind of prefix, or in Confluent's header? */
static bool
is_framed_by_confluent(const Frame *frame)
{
	return frame->id.kind != SCHEMA_ID_GLOBAL &&
		   (frame->payload_names_message || frame->message_indexes.data != NULL);
}

static const Value *
avro_decode(const WriterSchema *schema, const Frame *frame)
{
	const AvroType *root = ((const AvroSchema *) schema)->root;
	Builder builder = builder_begin(input_over(frame->payload, frame->what, "Avro"));

	/* Where the whole schema is "bytes", Confluent's serializers write no length. */
	if (root->kind == AVRO_BYTES && is_framed_by_confluent(frame))
		apply_declared_type(
			builder_add_bytes(&builder, NO_NAME, input_take(&builder.input, frame->payload.len)),
			root);
	else
		read_value(&builder, root, NO_NAME);
	if (builder.input.at < builder.input.end)
		input_refuse(
			&builder.input,
			frame->id.kind == SCHEMA_ID_NONE &&
					frame_by_prefix(frame->payload, NULL).id.kind != SCHEMA_ID_NONE
				? "Bytes are left over. If it starts with a registry's prefix, give the schema under that id."
				: "Bytes are left over, so it was written with another schema.");
	return builder.values;
}

static List *
avro_fields(const WriterSchema *schema, const Frame *frame, List *path)
{
	return avro_schema_fields(((const AvroSchema *) schema)->root, path);
}

static const WriterSchema *
avro_compile(List *texts)
{
	AvroSchema *avro = palloc(sizeof(AvroSchema));

	*avro = (AvroSchema){{avro_format.name, avro_decode, avro_fields}, avro_schema_compile(texts)};
	return &avro->schema;
}

static bool
is_avro_schema(Bytes text)
{
	return json_try_parse(text) != NULL;
}

const Format avro_format = {
	.name = "avro",
	.compile = avro_compile,
	.registry_type = "AVRO",
	.recognizes_schema = is_avro_schema,
};
