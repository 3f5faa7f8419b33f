/*
 * connect.c
 *		Kafka Connect's JSON:  {"schema": ..., "payload": ...}
 *
 * The schema is most of each record, and the same in nearly all.  So it is compiled once, and
 * remembered together with the text that leads up to the payload.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "decode/connect.h"

/* Past either, all are forgotten. */
#define MAX_KNOWN_SCHEMAS 512
#define MAX_KNOWN_BYTES (16 * 1024 * 1024)

typedef struct Schema
{
	Bytes field; /* its name within a struct */
	Encoding encoding;
	int16 scale;
	int nfields;
	struct Schema *fields;
	struct Schema *items; /* of an array or a map */
} Schema;

typedef struct KnownSchema
{
	Bytes start; /* of a record, up to its payload */
	Schema schema;
} KnownSchema;

typedef struct NamedEncoding
{
	const char *name;
	Encoding encoding;
	const char *parameter; /* that gives the scale */
} NamedEncoding;

static const NamedEncoding types[] = {
	{"int8", ENCODING_INTEGER},  {"int16", ENCODING_INTEGER}, {"int32", ENCODING_INTEGER},
	{"int64", ENCODING_INTEGER}, {"float", ENCODING_FLOAT},   {"double", ENCODING_FLOAT},
	{"bytes", ENCODING_BASE64},  {"string", ENCODING_PLAIN},  {NULL},
};

/* Those that are not here, such as Uuid and ZonedTimestamp, are text that PostgreSQL can read. */
static const NamedEncoding logical_types[] = {
	{"org.apache.kafka.connect.data.Date", ENCODING_EPOCH_DAYS},
	{"org.apache.kafka.connect.data.Decimal", ENCODING_DECIMAL, "scale"},
	{"org.apache.kafka.connect.data.Time", ENCODING_MILLISECONDS},
	{"org.apache.kafka.connect.data.Timestamp", ENCODING_EPOCH_MS},
	{"io.debezium.data.Bits", ENCODING_BITS, "length"},
	{"io.debezium.data.Json", ENCODING_JSON},
	{"io.debezium.data.SparseDoubleVector", ENCODING_SPARSE_VECTOR},
	{"io.debezium.data.SparseVector", ENCODING_SPARSE_VECTOR},
	{"io.debezium.data.VariableScaleDecimal", ENCODING_DECIMAL},
	{"io.debezium.data.geometry.Circle", ENCODING_GEOMETRY},
	{"io.debezium.data.geometry.Geography", ENCODING_GEOMETRY},
	{"io.debezium.data.geometry.Geometry", ENCODING_GEOMETRY},
	{"io.debezium.data.geometry.Line", ENCODING_GEOMETRY},
	{"io.debezium.data.geometry.Point", ENCODING_GEOMETRY},
	{"io.debezium.time.Date", ENCODING_EPOCH_DAYS},
	{"io.debezium.time.IsoDate", ENCODING_EPOCH_DAYS},
	{"io.debezium.time.IsoTimestamp", ENCODING_EPOCH_US},
	{"io.debezium.time.MicroDuration", ENCODING_MICROSECONDS},
	{"io.debezium.time.MicroTime", ENCODING_MICROSECONDS},
	{"io.debezium.time.MicroTimestamp", ENCODING_EPOCH_US},
	{"io.debezium.time.NanoDuration", ENCODING_NANOSECONDS},
	{"io.debezium.time.NanoTime", ENCODING_NANOSECONDS},
	{"io.debezium.time.NanoTimestamp", ENCODING_EPOCH_NS},
	{"io.debezium.time.StructuredDate", ENCODING_EPOCH_DAYS},
	{"io.debezium.time.StructuredDuration", ENCODING_MICROSECONDS},
	{"io.debezium.time.StructuredTime", ENCODING_MICROSECONDS},
	{"io.debezium.time.StructuredTimestamp", ENCODING_EPOCH_US},
	{"io.debezium.time.StructuredZonedTime", ENCODING_MICROSECONDS},
	{"io.debezium.time.StructuredZonedTimestamp", ENCODING_EPOCH_US},
	{"io.debezium.time.Time", ENCODING_MILLISECONDS},
	{"io.debezium.time.Timestamp", ENCODING_EPOCH_MS},
	{NULL},
};

static MemoryContext known_context;
static List *known; /* the most recently used first */

static const NamedEncoding *
find_named(const NamedEncoding *table, const Value *name)
{
	for (; table->name != NULL; table++)
		if (value_is_text(name, table->name))
			return table;
	return NULL;
}

static int16
read_scale(const Value *source, const char *parameter)
{
	const Value *value = value_member(value_member(source, "parameters"), parameter);
	char *end = NULL;
	long scale = value != NULL && !value_is_container(value) ? strtol(value->text, &end, 10) : 0;

	return end == NULL || end == value->text || *end != '\0' || scale <= SCALE_UNKNOWN ||
				   scale > PG_INT16_MAX
			   ? SCALE_UNKNOWN
			   : scale;
}

/* The recursion is bounded by the depth of the document. */
static Schema
compile(const Value *source)
{
	const NamedEncoding *named = find_named(logical_types, value_member(source, "name"));
	const Value *field = value_member(source, "field");
	const Value *fields = value_member(source, "fields");
	const Value *items = value_member(source, "items");
	Schema schema = {.field = {"", 0}, .scale = SCALE_UNKNOWN};

	if (named == NULL)
		named = find_named(types, value_member(source, "type"));
	if (named != NULL)
		schema.encoding = named->encoding;
	if (named != NULL && named->parameter != NULL)
		schema.scale = read_scale(source, named->parameter);
	if (field != NULL)
		schema.field = (Bytes){memcpy(palloc(field->len), field->text, field->len), field->len};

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
		if (field->field.len == member->name_len &&
			memcmp(field->field.data, member->name, member->name_len) == 0)
			return field;
	}
	return NULL;
}

static const Value *
annotate(const Value *value, const Schema *schema)
{
	int next = 0;

	((Value *) value)->encoding = schema->encoding;
	((Value *) value)->scale = schema->scale;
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

		/* A key's schema and a value's take turns, so the first two may stay as they are. */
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

/* A schema that comes after its payload, or is spaced out, is known by its own text. */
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
