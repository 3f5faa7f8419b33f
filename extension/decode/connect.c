/*
 * connect.c
 *		Kafka Connect's JSON:  {"schema": ..., "payload": ...}
 *
 * The schema is most of each record, and the same in nearly all.  So it is compiled once, and
 * remembered together with the text that leads up to the payload.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "decode/connect.h"
#include "decode/connect_types.h"
#include "decode/json_document.h"

/* When either limit is passed, all known schemas are forgotten. */
#define MAX_KNOWN_SCHEMAS 512
#define MAX_KNOWN_BYTES (16 * 1024 * 1024)

typedef struct Schema
{
	Bytes field; /* its name within a struct */
	DeclaredType declared;
	int nfields;
	struct Schema *fields;
	struct Schema *items; /* of an array or a map */
} Schema;

typedef struct KnownSchema
{
	Bytes start; /* the text of a record, up to its payload */
	Schema schema;
} KnownSchema;

static MemoryContext known_context;
static List *known; /* the most recently used first */

/* The recursion is bounded by the depth of the document. */
static Schema
compile(const Value *source)
{
	const Value *field = value_member(source, "field");
	const Value *fields = value_member(source, "fields");
	const Value *items = value_member(source, "items");
	Schema schema = {.field = {"", 0}, .declared = {ENCODING_NONE, JSONBOID, SCALE_UNKNOWN}};

	if (!connect_logical_type(value_member(source, "name"), value_member(source, "parameters"),
							  &schema.declared))
		connect_basic_type(value_member(source, "type"), &schema.declared);
	if (field != NULL)
		schema.field = bytes_copy((Bytes){field->text, field->len});

	if (fields != NULL && fields->kind == VALUE_ARRAY)
	{
		schema.fields = palloc(value_count_children(fields) * sizeof(Schema));
		for_each_child (child, fields)
			schema.fields[schema.nfields++] = compile(child);
	}
	if (items != NULL || (items = value_member(source, "values")) != NULL)
	{
		schema.items = palloc(sizeof(Schema));
		*schema.items = compile(items);
		if (value_member(source, "items") != NULL)
			schema.declared.sql_type = schema_array_type(schema.items->declared.sql_type);
	}
	return schema;
}

/* Members are nearly always in the schema's order, so the search starts after the last. */
static const Schema *
find_field(const Schema *parent, const Value *member, int *next)
{
	for (int tried = 0; tried < parent->nfields; tried++)
	{
		const Schema *field = &parent->fields[*next];

		*next = *next + 1 < parent->nfields ? *next + 1 : 0;
		if (value_is_named(member, field->field))
			return field;
	}
	return NULL;
}

/* Gives the value, and all that it holds, the encodings that the schema declares. */
static const Value *
annotate(const Value *value, const Schema *schema)
{
	int next = 0;

	((Value *) value)->encoding = schema->declared.encoding;
	((Value *) value)->scale = schema->declared.scale;
	for_each_child (child, value)
	{
		const Schema *inner = schema->items != NULL || child->name == NULL
								  ? schema->items
								  : find_field(schema, child, &next);

		CHECK_FOR_INTERRUPTS();
		if (inner != NULL)
			annotate(child, inner);
	}
	return value;
}

const Value *
connect_decode_known(Bytes bytes)
{
	ListCell *cell;

	if (known == NIL || bytes.len < 2 || bytes.data[bytes.len - 1] != '}')
		return NULL;
	foreach (cell, known)
	{
		KnownSchema *candidate = lfirst(cell);
		int start = candidate->start.len;
		const Value *payload;

		if (start >= bytes.len || memcmp(bytes.data, candidate->start.data, start) != 0)
			continue;

		/* Move it to the front.  The first two stay, as a key's and a value's take turns. */
		if (foreach_current_index(cell) > 1)
		{
			memmove(&known->elements[1], &known->elements[0],
					foreach_current_index(cell) * sizeof(ListCell));
			linitial(known) = candidate;
		}
		payload = json_try_parse((Bytes){bytes.data + start, bytes.len - start - 1});
		return payload != NULL ? annotate(payload, &candidate->schema) : NULL;
	}
	return NULL;
}

/*
 * Finds the compiled schema by its text, or compiles it.  Records that have their payload first, or
 * have spaces, never match in connect_decode_known(), and come here every time.
 */
static const Schema *
remember(const Value *source)
{
	static const char before[] = "{\"schema\":";
	static const char after[] = ",\"payload\":";
	int len = strlen(before) + source->len + strlen(after);
	MemoryContext outer;
	KnownSchema *entry;
	ListCell *cell;
	char *start;

	foreach (cell, known)
		if ((entry = lfirst(cell))->start.len == len &&
			memcmp(entry->start.data + strlen(before), source->text, source->len) == 0)
			return &entry->schema;

	if (known_context == NULL)
		known_context =
			AllocSetContextCreate(TopMemoryContext, "lww Connect schemas", ALLOCSET_DEFAULT_SIZES);
	if (list_length(known) >= MAX_KNOWN_SCHEMAS ||
		MemoryContextMemAllocated(known_context, false) > MAX_KNOWN_BYTES)
	{
		known = NIL;
		MemoryContextReset(known_context);
	}
	outer = MemoryContextSwitchTo(known_context);
	start = psprintf("%s%.*s%s", before, (int) source->len, source->text, after);
	entry = palloc(sizeof(KnownSchema));
	*entry = (KnownSchema){{start, len}, compile(source)};
	known = lcons(entry, known);
	MemoryContextSwitchTo(outer);
	return &entry->schema;
}

const Value *
connect_unwrap(const Value *document)
{
	const Value *schema = value_member(document, "schema");
	const Value *payload = schema != NULL ? value_member(document, "payload") : NULL;

	if (payload == NULL || value_count_children(document) != 2)
		return NULL;
	if (schema->kind == VALUE_NULL)
		return payload;
	return value_member(schema, "type") != NULL ? annotate(payload, remember(schema)) : NULL;
}

List *
connect_fields(const Value *document, List *path)
{
	const Value *source = value_member(document, "schema");
	List *fields = NIL;
	Schema schema;
	ListCell *cell;

	if (source == NULL || value_member(document, "payload") == NULL)
		return NIL;
	schema = compile(source);
	foreach (cell, path)
	{
		const Schema *field = find_field(
			&schema, &(Value){.name = lfirst(cell), .name_len = strlen(lfirst(cell))}, &(int){0});

		if (field == NULL)
			return NIL;
		schema = *field;
	}
	for (int i = 0; i < schema.nfields; i++)
		fields =
			schema_add_field(fields, schema.fields[i].field, schema.fields[i].declared.sql_type);
	return fields;
}
