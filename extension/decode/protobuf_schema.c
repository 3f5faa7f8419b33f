/*
 * protobuf_schema.c
 *		Links a schema's types with those of its imports, and finds the message that a record is.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "decode/protobuf_schema.h"
#include "decode/protobuf_wire.h"

static const Oid sql_types[PROTO_KIND_COUNT] = {
	[PROTO_DOUBLE] = FLOAT8OID,  [PROTO_FLOAT] = FLOAT4OID,  [PROTO_INT64] = INT8OID,
	[PROTO_UINT64] = NUMERICOID, [PROTO_INT32] = INT4OID,    [PROTO_FIXED64] = NUMERICOID,
	[PROTO_FIXED32] = INT8OID,   [PROTO_BOOL] = BOOLOID,     [PROTO_STRING] = TEXTOID,
	[PROTO_GROUP] = JSONBOID,    [PROTO_MESSAGE] = JSONBOID, [PROTO_BYTES] = BYTEAOID,
	[PROTO_UINT32] = INT8OID,    [PROTO_ENUM] = TEXTOID,     [PROTO_SFIXED32] = INT4OID,
	[PROTO_SFIXED64] = INT8OID,  [PROTO_SINT32] = INT4OID,   [PROTO_SINT64] = INT8OID,
};

static const ProtoType *
find_type(const ProtoSchema *schema, Bytes scope, const char *name)
{
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	foreach (cell, schema->types)
	{
		const char *full = ((ProtoType *) lfirst(cell))->full_name;

		if (scope.len == 0 ? strcmp(full, name) == 0
						   : strncmp(full, scope.data, scope.len) == 0 && full[scope.len] == '.' &&
								 strcmp(full + scope.len + 1, name) == 0)
			return lfirst(cell);
	}
	return NULL;
}

/* A name that does not start with a dot is looked for in each scope, from the inside out. */
static const ProtoType *
resolve(const ProtoSchema *schema, const char *scope, const char *name)
{
	const ProtoType *type = NULL;

	if (name[0] == '.')
		return find_type(schema, NO_NAME, name + 1);
	for (int len = strlen(scope); type == NULL && len >= 0; len--)
		if (len == 0 || scope[len] == '.' || scope[len] == '\0')
			type = find_type(schema, (Bytes){scope, len}, name);
	return type;
}

static void
link_field(const ProtoSchema *schema, const ProtoType *message, ProtoField *field)
{
	if (field->kind != PROTO_UNRESOLVED && field->kind != PROTO_MESSAGE &&
		field->kind != PROTO_GROUP && field->kind != PROTO_ENUM)
		return;
	field->type = resolve(schema, message->full_name, field->type_name);
	if (field->type == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid Protobuf schema"),
			errdetail("Type \"%s\" is not defined.",
					  excerpt(field->type_name, strlen(field->type_name))),
			errhint(
				"The file that defines it must be a reference in the registry, or be in the sink's schemas."));
	if (field->type->is_enum || field->kind != PROTO_GROUP)
		field->kind = field->type->is_enum ? PROTO_ENUM : PROTO_MESSAGE;
	field->has_presence |= !field->type->is_enum;
}

/* Resolves the fields' types.  A map entry counts as one only if it is a scalar key and a value. */
static void
link_message(const ProtoSchema *schema, ProtoType *message)
{
	const ProtoField *key = message->fields;

	for (int i = 0; i < message->nfields; i++)
	{
		/* The parser of texts does not check this, and one of the two would always be zero. */
		if (i > 0 && message->fields[i].number == message->fields[i - 1].number)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid Protobuf schema"),
					errdetail("Message \"%s\" has two fields with the number %d.",
							  excerpt(message->full_name, strlen(message->full_name)),
							  message->fields[i].number));
		link_field(schema, message, &message->fields[i]);
	}
	message->is_map_entry &= message->nfields == 2 && key->type == NULL &&
							 key->kind != PROTO_BYTES && !key[0].is_repeated && !key[1].is_repeated;
}

/* Finds a message by its full name, or by the last parts of that. */
static const ProtoType *
find_by_name(const ProtoSchema *schema, Bytes name)
{
	List *candidates = list_concat_copy(schema->messages, schema->types);
	ListCell *cell;

	foreach (cell, candidates)
	{
		const ProtoType *type = lfirst(cell);
		int before = (int) strlen(type->full_name) - name.len;

		if (!type->is_enum && before >= 0 && (before == 0 || type->full_name[before - 1] == '.') &&
			memcmp(type->full_name + before, name.data, name.len) == 0)
			return type;
	}
	return NULL;
}

/* Reads a count, and an index for each level of nesting.  With none, it is the first message. */
static const ProtoType *
find_by_indexes(const ProtoSchema *schema, Input *indexes)
{
	int64 count = indexes != NULL ? from_zigzag(input_varint(indexes)) : 0;
	const ProtoType *type =
		count == 0 && schema->messages != NIL ? linitial(schema->messages) : NULL;

	for (List *level = schema->messages; count > 0; count--, level = type->nested)
	{
		int64 index = from_zigzag(input_varint(indexes));

		if (index < 0 || index >= list_length(level))
			return NULL;
		type = list_nth(level, index);
	}
	return type;
}

/*
 * In place of indexes Apicurio sends a small message, preceded by its size, whose one field is the
 * name.  Takes that off the payload, if it is there.  Valid indexes cannot be mistaken for it,
 * since they would have to spell the name of a message.
 */
static const ProtoType *
take_reference(const ProtoSchema *schema, Input *payload)
{
	const uint8 *at = payload->at;
	const ProtoType *type = NULL;

	if (payload->end - at > 3 && at[0] < 0x80 && at[0] < payload->end - at &&
		at[1] == (1 << 3 | WIRE_BYTES) && at[2] == at[0] - 2)
		type = find_by_name(schema, (Bytes){(const char *) at + 3, at[2]});
	if (type != NULL)
		payload->at += 1 + at[0];
	return type;
}

const ProtoType *
protobuf_open(const ProtoSchema *schema, const Frame *frame, Input *fields)
{
	const ProtoType *type = NULL;

	*fields = input_over(frame->payload, frame->what, "Protobuf");
	if (frame->message_name.data != NULL)
		type = find_by_name(schema, frame->message_name);
	else if (frame->message_indexes.len > 0)
	{
		Input indexes = input_within(fields, frame->message_indexes);

		type = find_by_indexes(schema, &indexes);
	}
	else if (frame->id.kind == SCHEMA_ID_NONE || (type = take_reference(schema, fields)) == NULL)
		type = find_by_indexes(schema, frame->payload_names_message ? fields : NULL);
	if (type == NULL)
		input_refuse(fields,
					 frame->message_name.data != NULL
						 ? psprintf("Its schema has no message \"%s\".",
									excerpt(frame->message_name.data, frame->message_name.len))
						 : "Its schema lacks the message that it names.");
	return type;
}

static Oid
sql_type_of(const ProtoField *field)
{
	Oid type = field->type != NULL && field->type->known != NULL ? field->type->known->type
																 : sql_types[field->kind];

	return field->is_repeated ? schema_array_type(type) : type;
}

List *
protobuf_message_fields(const ProtoType *type, List *path)
{
	List *fields = NIL;

	for (const ProtoField *field = type->fields;
		 !type->is_enum && field < type->fields + type->nfields; field++)
	{
		if (path == NIL)
			fields = schema_add_field(fields, field->name, sql_type_of(field));
		else if (field->type != NULL && bytes_equal_text(field->name, linitial(path)))
			return protobuf_message_fields(field->type, list_copy_tail(path, 1));
	}
	return fields;
}

void
protobuf_schema_load(ProtoSchema *schema, List *texts)
{
	List *messages;
	ListCell *cell;

	foreach (cell, texts)
		descriptor_load(schema, *(Bytes *) lfirst(cell));

	/*
	 * Registries do not list the well-known files as references.  They are loaded last, so that a
	 * definition of the schema's own is found first.
	 */
	messages = schema->messages;
	for (const char *const *file = known_files; *file != NULL; file++)
		descriptor_load(schema, (Bytes){*file, strlen(*file)});
	schema->messages = messages;

	foreach (cell, schema->types)
		if (!((ProtoType *) lfirst(cell))->is_enum)
			link_message(schema, lfirst(cell));
}
