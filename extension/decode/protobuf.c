/*
 * protobuf.c
 *		Reads a Protobuf message.
 *
 * Fields may come in any order and more than once, so a first pass notes where each is, and a
 * second adds them to the tape.  A field with presence that is absent is left out; any other is
 * its type's zero.  Fields that the schema lacks are skipped.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "decode/decode.h"
#include "decode/protobuf.h"

/* Where a field is in its message. */
typedef struct Place
{
	WireField last;
	int count;
	Bytes stretch; /* from its first occurrence to its last */
} Place;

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

static void read_message(Tape *tape, const ProtoType *type, Bytes bytes, Bytes name);

/* Of an enum's values that share a number, the first. */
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

/* Google's readers skip a field of the wrong type, which would make it a silent zero. */
static Place *
find_places(Tape *tape, const ProtoType *type, Bytes bytes)
{
	Place *places = palloc0(type->nfields * sizeof(Place) + type->noneofs * sizeof(Place *));
	Place **chosen = (Place **) (places + type->nfields);
	Cursor message = cursor_within(&tape->input, bytes);
	WireField wire;

	tape_spend(tape, 1 + type->nfields / 8);
	for (const char *start = bytes.data; wire_next(&message, &wire);
		 start = (const char *) message.at)
	{
		const ProtoField *field = find_by_number(type, wire.number);
		Place *place = field != NULL ? &places[field - type->fields] : NULL;

		if (place == NULL)
			continue;
		if (wire.type != wire_types[field->kind] && !is_packed(field, &wire))
			cursor_refuse(
				&message,
				psprintf(
					"Its field \"%s\" has another type, so it was written with another schema.",
					excerpt(field->name.data, field->name.len)));
		if (field->oneof >= 0 && chosen[field->oneof] != NULL && chosen[field->oneof] != place)
			chosen[field->oneof]->count = 0;
		if (field->oneof >= 0)
			chosen[field->oneof] = place;
		if (place->count++ == 0)
			place->stretch.data = start;
		place->stretch.len = (const char *) message.at - place->stretch.data;
		place->last = wire;
	}
	return places;
}

/* Other fields may lie between, and be passed again for each of those that are. */
static bool
next_occurrence(Tape *tape, Cursor *stretch, const ProtoField *field, WireField *wire)
{
	while (wire_next(stretch, wire))
	{
		if (wire->number == field->number)
			return true;
		tape_spend(tape, 1);
	}
	return false;
}

/* A number that the enum lacks stays a number. */
static void
read_enum(Tape *tape, const ProtoType *type, int32 number, Bytes name)
{
	const ProtoField *value = find_by_number(type, number);

	if (type->known != NULL)
		tape_add_text(tape, name, VALUE_NULL, "null");
	else if (value != NULL)
		tape_add(tape, name, VALUE_STRING, value->name);
	else
		tape_add_integer(tape, name, number);
}

static void
read_one(Tape *tape, const ProtoField *field, const WireField *wire, Bytes name)
{
	Bytes bytes = wire->bytes.data != NULL ? wire->bytes : (Bytes){"", 0};
	uint64 bits = wire->scalar;

	switch (field->kind)
	{
		case PROTO_DOUBLE:
		case PROTO_FLOAT:
			tape_add_float(tape, name, bits, field->kind == PROTO_FLOAT ? 4 : 8);
			break;
		case PROTO_UINT64:
		case PROTO_FIXED64:
			tape_add_text(tape, name, VALUE_NUMBER, psprintf(UINT64_FORMAT, bits))->encoding =
				ENCODING_INTEGER;
			break;
		case PROTO_INT32:
		case PROTO_SFIXED32:
			tape_add_integer(tape, name, (int32) bits);
			break;
		case PROTO_UINT32:
			tape_add_integer(tape, name, (uint32) bits);
			break;
		case PROTO_SINT32:
		case PROTO_SINT64:
			tape_add_integer(tape, name,
							 from_zigzag(field->kind == PROTO_SINT32 ? (uint32) bits : bits));
			break;
		case PROTO_BOOL:
			tape_add_text(tape, name, VALUE_BOOLEAN, bits != 0 ? "true" : "false");
			break;
		case PROTO_STRING:
			tape_add_string(tape, name, bytes);
			break;
		case PROTO_BYTES:
			tape_add_bytes(tape, name, bytes);
			break;
		case PROTO_ENUM:
			read_enum(tape, field->type, (int32) bits, name);
			break;
		case PROTO_MESSAGE:
		case PROTO_GROUP:
			read_message(tape, field->type, bytes, name);
			break;
		default:
			tape_add_integer(tape, name, (int64) bits);
	}
}

/* The last value counts; but the occurrences of a message merge, as if they were one. */
static void
read_singular(Tape *tape, const ProtoField *field, const Place *place, Bytes name)
{
	WireField wire = place->last;

	if (place->count > 1 && (field->kind == PROTO_MESSAGE || field->kind == PROTO_GROUP))
	{
		Cursor stretch = cursor_within(&tape->input, place->stretch);
		StringInfoData joined;

		tape_spend(tape, place->stretch.len);
		initStringInfo(&joined);
		while (next_occurrence(tape, &stretch, field, &wire))
			appendBinaryStringInfo(&joined, wire.bytes.data, wire.bytes.len);
		wire.bytes = (Bytes){joined.data, joined.len};
	}
	read_one(tape, field, &wire, name);
}

static void
read_repeated(Tape *tape, const ProtoField *field, const Place *place, Bytes name)
{
	Cursor stretch =
		cursor_within(&tape->input, place->count > 0 ? place->stretch : (Bytes){"", 0});
	uint32 array = tape_open(tape, name, VALUE_ARRAY);
	WireField wire;

	while (next_occurrence(tape, &stretch, field, &wire))
	{
		if (!is_packed(field, &wire))
		{
			read_one(tape, field, &wire, NO_NAME);
			continue;
		}
		wire.type = wire_types[field->kind];
		for (Cursor packed = cursor_within(&stretch, wire.bytes); packed.at < packed.end;)
		{
			wire_read_scalar(&packed, &wire);
			read_one(tape, field, &wire, NO_NAME);
		}
	}
	tape_close(tape, array);
}

static void
read_entry_part(Tape *tape, const ProtoType *entry, Bytes message, int part, Bytes name)
{
	Place *places = find_places(tape, entry, message);

	read_singular(tape, &entry->fields[part], &places[part], name);
	pfree(places);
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

/* Sorted, since a writer's order may differ each time.  Of equal keys the last counts. */
static void
read_map(Tape *tape, const ProtoField *field, const Place *place, Bytes name)
{
	Cursor stretch =
		cursor_within(&tape->input, place->count > 0 ? place->stretch : (Bytes){"", 0});
	uint32 map = tape_open(tape, name, VALUE_OBJECT);
	MapEntry *entries;
	WireField wire;
	int count = 0;

	if (place->count > VALUE_MAX_COUNT)
		decode_refuse_count(stretch.what);
	entries = palloc(place->count * sizeof(MapEntry));
	while (count < place->count && next_occurrence(tape, &stretch, field, &wire))
	{
		const Value *key;

		/* Only the key's text is kept. */
		read_entry_part(tape, field->type, wire.bytes, 0, NO_NAME);
		key = &tape->values[--tape->count];
		entries[count++] = (MapEntry){{key->text, key->len}, wire.bytes};
	}
	qsort(entries, count, sizeof(MapEntry), compare_entries);
	for (int i = 0; i < count; i++)
		if (i == count - 1 || compare_keys(&entries[i], &entries[i + 1]) != 0)
			read_entry_part(tape, field->type, entries[i].message, 1, entries[i].key);
	pfree(entries);
	tape_close(tape, map);
}

/* Returns whether it has added a Value. */
static bool
read_field(Tape *tape, const ProtoField *field, const Place *place, Bytes name)
{
	if (field_is_map(field))
		read_map(tape, field, place, name);
	else if (field->is_repeated)
		read_repeated(tape, field, place, name);
	else if (place->count > 0 || !field->has_presence)
		read_singular(tape, field, place, name);
	else
		return false;
	return true;
}

static void
read_message(Tape *tape, const ProtoType *type, Bytes bytes, Bytes name)
{
	Place *places;
	uint32 object;
	int i = 0;

	check_stack_depth();
	if (type->known != NULL && type->known->read != NULL)
	{
		type->known->read(tape, cursor_within(&tape->input, bytes), name);
		return;
	}

	places = find_places(tape, type, bytes);
	if (type->known != NULL)
	{
		while (i < type->nfields && !read_field(tape, &type->fields[i], &places[i], name))
			i++;
		if (i == type->nfields)
			tape_add_text(tape, name, VALUE_NULL, "null");
	}
	else
	{
		for (object = tape_open(tape, name, VALUE_OBJECT); i < type->nfields; i++)
			read_field(tape, &type->fields[i], &places[i], type->fields[i].name);
		tape_close(tape, object);
	}
	pfree(places);
}

const Value *
protobuf_decode(const WriterSchema *schema, const Frame *frame)
{
	Cursor fields;
	const ProtoType *type = protobuf_open((const ProtoSchema *) schema, frame, &fields);
	Tape tape = tape_begin(fields);

	read_message(&tape, type, cursor_bytes(&fields, fields.end - fields.at), NO_NAME);
	return tape.values;
}
