/*
 * protobuf_descriptor.c
 *		Reads the messages and enums out of a FileDescriptorProto, or a set of them.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "decode/proto_parser.h"
#include "decode/protobuf_descriptor.h"
#include "decode/protobuf_wire.h"

/* The numbers of the fields that we use, from google/protobuf/descriptor.proto. */
enum
{
	ANY_NAME = 1,
	SET_FILE = 1,
	FILE_PACKAGE = 2,
	FILE_MESSAGE = 4,
	FILE_ENUM = 5,
	FILE_SYNTAX = 12,
	MESSAGE_FIELD = 2,
	MESSAGE_NESTED = 3,
	MESSAGE_ENUM = 4,
	MESSAGE_OPTIONS = 7,
	MESSAGE_ONEOF = 8,
	OPTIONS_MAP_ENTRY = 7,
	FIELD_NUMBER = 3,
	FIELD_LABEL = 4,
	FIELD_TYPE = 5,
	FIELD_TYPE_NAME = 6,
	FIELD_ONEOF = 9,
	ENUM_VALUE = 2,
	ENUM_VALUE_NUMBER = 2,
};

#define LABEL_REPEATED 3

typedef struct ProtoFile
{
	ProtoSchema *schema;
	bool is_proto3;

	/*
	 * A record names its message by indexes.  A producer whose schema is a text counts only the
	 * messages that are written in it.  One whose schema is a descriptor also counts those that
	 * protoc makes up for the entries of maps.
	 */
	bool hides_map_entries;
} ProtoFile;

/* Takes the next submessage with that field number off its parent. */
static bool
next_part(Input *parent, uint32 number, Input *part)
{
	WireField field;

	while (wire_next(parent, &field))
	{
		CHECK_FOR_INTERRUPTS();
		if (field.number != number || field.type != WIRE_BYTES)
			continue;
		*part = input_within(parent, field.bytes);
		return true;
	}
	return false;
}

static int
count_parts(Input parent, uint32 number)
{
	Input part;
	int count = 0;

	while (next_part(&parent, number, &part))
		count++;
	return count;
}

static Bytes
read_name(Input source, uint32 number)
{
	Bytes name = wire_find(source, number, WIRE_BYTES).bytes;

	if (name.len > PROTO_MAX_NAME_BYTES || !pg_verify_mbstr(PG_UTF8, name.data, name.len, true))
		input_refuse(&source, "It has a name that is too long, or is not UTF-8.");
	return bytes_copy(name);
}

static int
compare_numbers(const void *left, const void *right)
{
	const ProtoField *a = left;
	const ProtoField *b = right;

	/* An enum's values hold their index in "oneof", so that aliases keep their order. */
	return a->number != b->number ? (a->number > b->number) - (a->number < b->number)
								  : a->oneof - b->oneof;
}

static ProtoType *
add_type(const ProtoFile *file, Input source, const char *scope, uint32 fields_number)
{
	ProtoType *type = palloc0(sizeof(ProtoType));

	type->full_name =
		psprintf("%s%s%s", scope, scope[0] != '\0' ? "." : "", read_name(source, ANY_NAME).data);
	if (strlen(type->full_name) > PROTO_MAX_NAME_BYTES)
		input_refuse(&source, "It has a name that is too long.");
	type->known = known_message(type->full_name);
	type->fields = palloc0(count_parts(source, fields_number) * sizeof(ProtoField));
	file->schema->types = lappend(file->schema->types, type);
	return type;
}

static void
load_enums(const ProtoFile *file, Input parent, uint32 number, const char *scope)
{
	for (Input source, value; next_part(&parent, number, &source);)
	{
		ProtoType *type = add_type(file, source, scope, ENUM_VALUE);

		type->is_enum = true;
		for (; next_part(&source, ENUM_VALUE, &value); type->nfields++)
			type->fields[type->nfields] =
				(ProtoField){read_name(value, ANY_NAME),
							 (int32) wire_find(value, ENUM_VALUE_NUMBER, WIRE_VARINT).scalar,
							 .oneof = type->nfields};
		qsort(type->fields, type->nfields, sizeof(ProtoField), compare_numbers);
	}
}

static ProtoField
load_field(const ProtoFile *file, Input source, const ProtoType *message)
{
	WireField oneof = wire_find(source, FIELD_ONEOF, WIRE_VARINT);
	uint64 kind = wire_find(source, FIELD_TYPE, WIRE_VARINT).scalar;
	ProtoField field = {
		.name = read_name(source, ANY_NAME),
		.number = (int32) wire_find(source, FIELD_NUMBER, WIRE_VARINT).scalar,
		.kind = kind,
		.is_repeated = wire_find(source, FIELD_LABEL, WIRE_VARINT).scalar == LABEL_REPEATED,
		.oneof = oneof.number != 0 ? (int) oneof.scalar : -1,
		.type_name = read_name(source, FIELD_TYPE_NAME).data,
	};

	if (kind >= PROTO_KIND_COUNT ||
		(oneof.number != 0 && (oneof.scalar >= message->noneofs || field.is_repeated)))
		input_refuse(&source, "It has a field of an invalid type or oneof.");

	/* An optional field of proto3 is in a oneof of its own. */
	field.has_presence = !file->is_proto3 || field.oneof >= 0;
	return field;
}

/* A full name is longer at each level, so the limit on its length bounds the recursion. */
static List *
load_messages(const ProtoFile *file, Input parent, uint32 number, const char *scope)
{
	List *messages = NIL;

	check_stack_depth();
	for (Input source, field; next_part(&parent, number, &source);)
	{
		ProtoType *type = add_type(file, source, scope, MESSAGE_FIELD);
		Input options = input_within(&source, wire_find(source, MESSAGE_OPTIONS, WIRE_BYTES).bytes);

		type->is_map_entry = wire_find(options, OPTIONS_MAP_ENTRY, WIRE_VARINT).scalar != 0;
		type->noneofs = count_parts(source, MESSAGE_ONEOF);
		type->nested = load_messages(file, source, MESSAGE_NESTED, type->full_name);
		load_enums(file, source, MESSAGE_ENUM, type->full_name);
		while (next_part(&source, MESSAGE_FIELD, &field))
			type->fields[type->nfields++] = load_field(file, field, type);
		qsort(type->fields, type->nfields, sizeof(ProtoField), compare_numbers);
		if (!type->is_map_entry || !file->hides_map_entries)
			messages = lappend(messages, type);
	}
	return messages;
}

static void
load_one_file(ProtoSchema *schema, Input source, bool is_from_text)
{
	Bytes syntax = wire_find(source, FILE_SYNTAX, WIRE_BYTES).bytes;
	ProtoFile file = {schema, bytes_equal_text(syntax, "proto3"), is_from_text};
	const char *package = read_name(source, FILE_PACKAGE).data;

	if (!file.is_proto3 && syntax.len > 0 && !bytes_equal_text(syntax, "proto2"))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("Protobuf syntax \"%s\" is not supported", excerpt(syntax.data, syntax.len)),
				errhint("It can be proto2 or proto3."));
	load_enums(&file, source, FILE_ENUM, package);
	schema->messages = load_messages(&file, source, FILE_MESSAGE, package);
}

/* Reads base64 that may be broken into lines.  Fails on any other text, such as a .proto file. */
static bool
read_base64_lines(Bytes text, Bytes *bytes)
{
	char *compact = palloc(text.len);
	int len = 0;
	bool is_base64;

	for (int i = 0; i < text.len; i++)
		if (!isspace((unsigned char) text.data[i]))
			compact[len++] = text.data[i];
	is_base64 = len > 0 && bytes_from_base64(compact, len, bytes);
	pfree(compact);
	return is_base64;
}

/* A set has only field 1, its files.  In a file that is the name, and there are other fields. */
static bool
is_set_of_files(Input source)
{
	WireField field;

	while (wire_next(&source, &field))
		if (field.number != SET_FILE)
			return false;
	return true;
}

void
descriptor_load(ProtoSchema *schema, Bytes text)
{
	Bytes descriptor;
	bool is_text = !read_base64_lines(text, &descriptor);
	Input source;
	Input file;

	if (is_text)
	{
		ProtoParse parse = proto_parser_run(text.data, text.len);

		if (parse.is_out_of_memory)
			ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
		if (parse.descriptor == NULL)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid Protobuf schema"),
				errdetail("%s", parse.error),
				errhint(
					"In place of the text you can give the base64 of what protoc --descriptor_set_out --include_imports writes."));
		descriptor = bytes_copy((Bytes){parse.descriptor, parse.len});
	}
	source = input_over(descriptor, "schema", "as a Protobuf descriptor");
	if (is_text || !is_set_of_files(source))
		load_one_file(schema, source, is_text);
	else
		while (next_part(&source, SET_FILE, &file))
			load_one_file(schema, file, false);
}
