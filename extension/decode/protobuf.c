/*
 * protobuf.c
 *		Reads a Protobuf message.
 *
 * Fields may come in any order and more than once, so a first pass notes where each is, and a
 * second adds them to the builder.  A field with presence that is absent is left out; any other is
 * its type's zero.  Fields that the schema lacks are skipped.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "decode/json_document.h"
#include "decode/protobuf.h"
#include "decode/protobuf_schema.h"
#include "decode/protobuf_wire.h"

/* Where one field occurs in a message. */
typedef struct Occurrences
{
	WireField last;
	int count;
	Bytes range; /* from its first occurrence to its last */
} Occurrences;

typedef struct MapEntry
{
	Bytes key;
	Bytes message;
} MapEntry;

static const WireType wire_types[PROTO_KIND_COUNT] = {
	[PROTO_DOUBLE] = WIRE_FIXED64, [PROTO_FIXED64] = WIRE_FIXED64, [PROTO_SFIXED64] = WIRE_FIXED64,
	[PROTO_FLOAT] = WIRE_FIXED32,  [PROTO_FIXED32] = WIRE_FIXED32, [PROTO_SFIXED32] = WIRE_FIXED32,
	[PROTO_STRING] = WIRE_BYTES,   [PROTO_BYTES] = WIRE_BYTES,     [PROTO_MESSAGE] = WIRE_BYTES,
	[PROTO_GROUP] = WIRE_GROUP,
};

static void read_message(Builder *builder, const ProtoType *type, Bytes bytes, Bytes name);

/* Finds a field, or a value of an enum.  If several values share the number, it is the first. */
static const ProtoField *
find_by_number(const ProtoType *type, int32 number)
{
	int low = 0;
	int high = type->nfields;

	/* Most messages number their fields from 1, without gaps. */
	if (!type->is_enum && number <= high && type->fields[number - 1].number == number)
		return &type->fields[number - 1];
	while (low < high)
	{
		int middle = (low + high) / 2;

		if (type->fields[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low < type->nfields && type->fields[low].number == number ? &type->fields[low] : NULL;
}

static bool
is_packed(const ProtoField *field, const WireField *wire)
{
	return field->is_repeated && wire->type == WIRE_BYTES &&
		   wire_types[field->kind] != WIRE_BYTES && field->kind != PROTO_GROUP;
}

/*
 * Returns the Occurrences of each of the type's fields.  Of a oneof only the last field counts.  A
 * field of the wrong wire type is refused: Google's readers skip it, which makes it a silent zero.
 */
static Occurrences *
find_occurrences(Builder *builder, const ProtoType *type, Bytes bytes)
{
	Occurrences *by_field =
		palloc0(type->nfields * sizeof(Occurrences) + type->noneofs * sizeof(Occurrences *));
	Occurrences **chosen = (Occurrences **) (by_field + type->nfields);
	Input message = input_within(&builder->input, bytes);
	WireField wire;

	builder_charge(builder, 1 + type->nfields / 8);
	for (const char *start = bytes.data; wire_next(&message, &wire);
		 start = (const char *) message.at)
	{
		const ProtoField *field = find_by_number(type, wire.number);
		Occurrences *found = field != NULL ? &by_field[field - type->fields] : NULL;

		if (found == NULL)
			continue;
		if (wire.type != wire_types[field->kind] && !is_packed(field, &wire))
			input_refuse(
				&message,
				psprintf(
					"Its field \"%s\" has another type, so it was written with another schema.",
					excerpt(field->name.data, field->name.len)));
		if (field->oneof >= 0 && chosen[field->oneof] != NULL && chosen[field->oneof] != found)
			chosen[field->oneof]->count = 0;
		if (field->oneof >= 0)
			chosen[field->oneof] = found;
		if (found->count++ == 0)
			found->range.data = start;
		found->range.len = (const char *) message.at - found->range.data;
		found->last = wire;
	}
	return by_field;
}

/*
 * Other fields may lie within a field's range.  If many are interleaved, each is skipped many
 * times over, so skipping is charged to the budget.
 */
static bool
next_occurrence(Builder *builder, Input *range, const ProtoField *field, WireField *wire)
{
	while (wire_next(range, wire))
	{
		if (wire->number == field->number)
			return true;
		builder_charge(builder, 1);
	}
	return false;
}

/* A number that the enum lacks stays a number. */
static void
read_enum(Builder *builder, const ProtoType *type, int32 number, Bytes name)
{
	const ProtoField *value = find_by_number(type, number);

	if (type->known != NULL)
		builder_add_text(builder, name, VALUE_NULL, "null");
	else if (value != NULL)
		builder_add(builder, name, VALUE_STRING, value->name);
	else
		builder_add_integer(builder, name, number);
}

static void
read_one(Builder *builder, const ProtoField *field, const WireField *wire, Bytes name)
{
	Bytes bytes = wire->bytes.data != NULL ? wire->bytes : (Bytes){"", 0};
	uint64 bits = wire->scalar;

	switch (field->kind)
	{
		case PROTO_DOUBLE:
		case PROTO_FLOAT:
			builder_add_float(builder, name, bits, field->kind == PROTO_FLOAT ? 4 : 8);
			break;
		case PROTO_UINT64:
		case PROTO_FIXED64:
			builder_add_text(builder, name, VALUE_NUMBER, psprintf(UINT64_FORMAT, bits))->encoding =
				ENCODING_INTEGER;
			break;
		case PROTO_INT32:
		case PROTO_SFIXED32:
			builder_add_integer(builder, name, (int32) bits);
			break;
		case PROTO_UINT32:
			builder_add_integer(builder, name, (uint32) bits);
			break;
		case PROTO_SINT32:
		case PROTO_SINT64:
			builder_add_integer(builder, name,
								from_zigzag(field->kind == PROTO_SINT32 ? (uint32) bits : bits));
			break;
		case PROTO_BOOL:
			builder_add_text(builder, name, VALUE_BOOLEAN, bits != 0 ? "true" : "false");
			break;
		case PROTO_STRING:
			builder_add_string(builder, name, bytes);
			break;
		case PROTO_BYTES:
			builder_add_bytes(builder, name, bytes);
			break;
		case PROTO_ENUM:
			read_enum(builder, field->type, (int32) bits, name);
			break;
		case PROTO_MESSAGE:
		case PROTO_GROUP:
			read_message(builder, field->type, bytes, name);
			break;
		default:
			builder_add_integer(builder, name, (int64) bits);
	}
}

/* The last value counts; but the occurrences of a message merge, as if they were one. */
static void
read_singular(Builder *builder, const ProtoField *field, const Occurrences *found, Bytes name)
{
	WireField wire = found->last;

	if (found->count > 1 && (field->kind == PROTO_MESSAGE || field->kind == PROTO_GROUP))
	{
		Input range = input_within(&builder->input, found->range);
		StringInfoData joined;

		builder_charge(builder, found->range.len);
		initStringInfo(&joined);
		while (next_occurrence(builder, &range, field, &wire))
			appendBinaryStringInfo(&joined, wire.bytes.data, wire.bytes.len);
		wire.bytes = (Bytes){joined.data, joined.len};
	}
	read_one(builder, field, &wire, name);
}

static void
read_repeated(Builder *builder, const ProtoField *field, const Occurrences *found, Bytes name)
{
	Input range = input_within(&builder->input, found->count > 0 ? found->range : (Bytes){"", 0});
	uint32 array = builder_open(builder, name, VALUE_ARRAY);
	WireField wire;

	while (next_occurrence(builder, &range, field, &wire))
	{
		if (!is_packed(field, &wire))
		{
			read_one(builder, field, &wire, NO_NAME);
			continue;
		}
		wire.type = wire_types[field->kind];
		for (Input packed = input_within(&range, wire.bytes); packed.at < packed.end;)
		{
			wire_read_scalar(&packed, &wire);
			read_one(builder, field, &wire, NO_NAME);
		}
	}
	builder_close(builder, array);
}

static void
read_entry_part(Builder *builder, const ProtoType *entry, Bytes message, int part, Bytes name)
{
	Occurrences *by_field = find_occurrences(builder, entry, message);

	read_singular(builder, &entry->fields[part], &by_field[part], name);
	pfree(by_field);
}

static int
compare_keys(const MapEntry *a, const MapEntry *b)
{
	int order = memcmp(a->key.data, b->key.data, Min(a->key.len, b->key.len));

	return order != 0 ? order : a->key.len - b->key.len;
}

static int
compare_entries(const void *left, const void *right)
{
	const MapEntry *a = left;
	const MapEntry *b = right;
	int order = compare_keys(a, b);

	return order != 0 ? order
					  : (a->message.data > b->message.data) - (a->message.data < b->message.data);
}

/* Sorts the entries, since a writer's order may differ each time.  Of equal keys the last wins. */
static void
read_map(Builder *builder, const ProtoField *field, const Occurrences *found, Bytes name)
{
	Input range = input_within(&builder->input, found->count > 0 ? found->range : (Bytes){"", 0});
	uint32 map = builder_open(builder, name, VALUE_OBJECT);
	MapEntry *entries;
	WireField wire;
	int count = 0;

	if (found->count > VALUE_MAX_COUNT)
		value_refuse_count(range.what);
	entries = palloc(found->count * sizeof(MapEntry));
	while (count < found->count && next_occurrence(builder, &range, field, &wire))
	{
		const Value *key;

		/* The key becomes a member's name, so its Value is taken back and only its text is kept. */
		read_entry_part(builder, field->type, wire.bytes, 0, NO_NAME);
		key = &builder->values[--builder->count];
		entries[count++] = (MapEntry){{key->text, key->len}, wire.bytes};
	}
	qsort(entries, count, sizeof(MapEntry), compare_entries);
	for (int i = 0; i < count; i++)
		if (i == count - 1 || compare_keys(&entries[i], &entries[i + 1]) != 0)
			read_entry_part(builder, field->type, entries[i].message, 1, entries[i].key);
	pfree(entries);
	builder_close(builder, map);
}

/* Returns whether it has added a Value. */
static bool
read_field(Builder *builder, const ProtoField *field, const Occurrences *found, Bytes name)
{
	if (field_is_map(field))
		read_map(builder, field, found, name);
	else if (field->is_repeated)
		read_repeated(builder, field, found, name);
	else if (found->count > 0 || !field->has_presence)
		read_singular(builder, field, found, name);
	else
		return false;
	return true;
}

static void
read_message(Builder *builder, const ProtoType *type, Bytes bytes, Bytes name)
{
	Occurrences *by_field;
	uint32 object;
	int i = 0;

	check_stack_depth();
	if (type->known != NULL && type->known->read != NULL)
	{
		type->known->read(builder, input_within(&builder->input, bytes), name);
		return;
	}

	by_field = find_occurrences(builder, type, bytes);
	if (type->known != NULL)
	{
		while (i < type->nfields && !read_field(builder, &type->fields[i], &by_field[i], name))
			i++;
		if (i == type->nfields)
			builder_add_text(builder, name, VALUE_NULL, "null");
	}
	else
	{
		for (object = builder_open(builder, name, VALUE_OBJECT); i < type->nfields; i++)
		{
			uint32 member = builder->count;

			if (read_field(builder, &type->fields[i], &by_field[i], type->fields[i].name) &&
				by_field[i].count == 0)
				builder->values[member].is_implied = true;
		}
		builder_close(builder, object);
	}
	pfree(by_field);
}

static const Value *
protobuf_decode(const WriterSchema *schema, const Frame *frame)
{
	Input fields;
	const ProtoType *type = protobuf_open((const ProtoSchema *) schema, frame, &fields);
	Builder builder = builder_begin(fields);

	read_message(&builder, type, input_take(&fields, fields.end - fields.at), NO_NAME);
	return builder.values;
}

static List *
protobuf_fields(const WriterSchema *schema, const Frame *frame, List *path)
{
	Input unused;

	return protobuf_message_fields(protobuf_open((const ProtoSchema *) schema, frame, &unused),
								   path);
}

static const WriterSchema *
protobuf_compile(List *texts)
{
	ProtoSchema *schema = palloc(sizeof(ProtoSchema));

	*schema = (ProtoSchema){{protobuf_format.name, protobuf_decode, protobuf_fields}};
	protobuf_schema_load(schema, texts);
	return &schema->schema;
}

/* Neither a .proto text nor base64 is JSON, which the schemas of the other formats are. */
static bool
is_protobuf_schema(Bytes text)
{
	return json_try_parse(text) == NULL;
}

const Format protobuf_format = {
	.name = "protobuf",
	.compile = protobuf_compile,
	.imports_files = true,
	.registry_type = "PROTOBUF",
	.recognizes_schema = is_protobuf_schema,
};
