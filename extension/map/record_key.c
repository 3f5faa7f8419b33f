/*
 * record_key.c
 *		Checks that a record's own key agrees with the key of the row that it is read as.
 *
 * A null value names its row by the record's key alone.  If that key has a field for a key column
 * and the value says otherwise, deletes would miss, so the record is bad.  A key without such a
 * field only routes.  But where records capture a database's changes, their key is the source's,
 * and a sink with any other key would merge rows or miss deletes.  That stops the sink.
 */
#include "postgres.h"

#include "map/record_key.h"

/* Kafka's own serializer writes a long in this many bytes, which may look like a schema's prefix.
 */
#define LONG_KEY_LEN 8

typedef struct KeyColumn
{
	const ColumnMap *map;
	SortColumn *sort;
	List *in_key; /* those of its Fields that are in the record's key */
} KeyColumn;

typedef struct Agreement
{
	const KeyColumn *column;
	const Value *value; /* in the record's key */
	const Row *key;
	bool holds;
} Agreement;

struct RecordKey
{
	const Intake *intake;
	const Decoder *decoder;
	Field *root;
	List *columns; /* the KeyColumns that have such Fields */

	/* The schema that a key last named, and whether that key could be read. */
	SchemaId schema;
	bool is_readable;
};

static void
add_column(RecordKey *check, const ColumnMap *map)
{
	KeyColumn *column = palloc0(sizeof(KeyColumn));
	ListCell *cell;

	column->map = map;
	column->sort = check->intake->layout->keys;
	while (column->sort->column != map->column)
		column->sort++;
	foreach (cell, map->fields)
		if (field_top(lfirst(cell)) == check->root &&
			!list_member_ptr(check->intake->ignored, lfirst(cell)))
			column->in_key = lappend(column->in_key, lfirst(cell));
	if (column->in_key != NIL)
		check->columns = lappend(check->columns, column);
}

RecordKey *
record_key_compile(const Intake *intake, const Decoder *key_decoder)
{
	RecordKey *check = palloc(sizeof(RecordKey));

	*check = (RecordKey){intake, key_decoder, intake->paths->roots[PART_KEY]};
	if (strings_contain(intake->ignore_fields, "key"))
		return NULL;
	for_each_map (map, intake)
	{
		if (map_role(intake, map) != ROLE_KEY)
			continue;
		if (list_member_ptr(map->fields, check->root))
			return NULL;
		add_column(check, map);
	}
	return check->columns != NIL || intake->envelope->captures_changes ? check : NULL;
}

static inline bool
drop_last(Bytes *bytes, char expected)
{
	if (bytes->len == 0 || bytes->data[bytes->len - 1] != expected)
		return false;
	bytes->len--;
	return true;
}

static inline bool
drop_ending(Bytes *bytes, const char *ending, uint32 len)
{
	if (bytes->len < len || memcmp(bytes->data + bytes->len - len, ending, len) != 0)
		return false;
	bytes->len -= len;
	return true;
}

/* Most keys are {"id":7}, alone or as Connect's payload, and then need not be decoded. */
static bool
just_repeats_field(const RecordKey *check, Bytes key)
{
	const KeyColumn *column;
	const Value *value;

	if (list_length(check->columns) != 1)
		return false;
	column = linitial(check->columns);
	value = field_value(linitial(column->map->fields));
	if (value == NULL || value->name == NULL || !drop_last(&key, '}'))
		return false;
	drop_last(&key, '}');
	drop_last(&key, '"');
	if (!drop_ending(&key, value->text, value->len))
		return false;
	drop_last(&key, '"');
	drop_last(&key, ' ');
	return drop_ending(&key, "\":", 2) && drop_ending(&key, value->name, value->name_len) &&
		   drop_ending(&key, "{\"", 2);
}

static void
decode_key(void *root)
{
	field_value(root);
}

/*
 * A sink has never needed to read its keys, so one that cannot be read is no fault.  Only a
 * subtransaction can find that out, which is done once for each run of keys with one schema.
 */
static bool
can_be_read(RecordKey *check, const Record *record)
{
	SchemaId schema = {SCHEMA_ID_PLAIN};

	if (check->decoder->bare == NULL)
		schema = frame_read(record, true).id;
	if (check->decoder->schemas == NULL || schema.kind == SCHEMA_ID_NONE)
		return check->decoder->format->fields != NULL &&
			   memchr(record->key.data, '{', record->key.len) != NULL;
	if (check->decoder->format->borrows_schemas && record->key.len == LONG_KEY_LEN &&
		!check->intake->envelope->captures_changes)
		return false;
	if (schema.kind != check->schema.kind || schema.number != check->schema.number ||
		memcmp(&schema.guid, &check->schema.guid, sizeof(schema.guid)) != 0)
	{
		check->is_readable = try_reading(decode_key, check->root);
		check->schema = schema;
	}
	return check->is_readable;
}

/* The field that a null value would take the column from, or NULL. */
static Field *
find_in_key(const KeyColumn *column)
{
	ListCell *cell;

	foreach (cell, column->in_key)
		if (!value_is_null(field_value(lfirst(cell))))
			return lfirst(cell);
	return NULL;
}

static void
compare_converted(void *arg)
{
	Agreement *agreement = arg;
	const ColumnMap *map = agreement->column->map;
	NullableDatum datum = convert(map->converter, agreement->value);

	if (map->expression != NULL)
		datum = expression_evaluate(map->expression, &datum);
	agreement->holds =
		ApplySortComparator(datum.value, datum.isnull, agreement->key->values[map->column], false,
							&agreement->column->sort->order) == 0;
}

/* What is not even of the column's type is another key. */
static bool
converts_to(const KeyColumn *column, const Value *value, const Row *key)
{
	Agreement agreement = {column, value, key};

	return try_reading(compare_converted, &agreement) && agreement.holds;
}

static void
check_column(const RecordKey *check, const KeyColumn *column, const Row *key)
{
	Field *field = find_in_key(column);
	const Field *from = NULL;
	const Value *taken = field != NULL ? column_map_read(column->map, &from) : NULL;
	const Value *own = field != NULL ? field_value(field) : NULL;

	if (own == taken ||
		(own->len > 0 &&
		 bytes_compare((Bytes){own->text, own->len}, (Bytes){taken->text, taken->len}) == 0) ||
		converts_to(column, own, key))
		return;
	ereport(
		ERROR, errcode(ERRCODE_DATA_EXCEPTION),
		errmsg("record's key and value disagree about column \"%s\"",
			   map_name(check->intake, column->map)),
		errdetail("Its %s is %s, and its %s is %s.", field_path(field),
				  excerpt(own->text, own->len), field_path(from), excerpt(taken->text, taken->len)),
		errhint(
			"If the key is right, give the column the path \"%s\" in the sink's columns. If the key only routes, run %s",
			field_path(field), statement_to_ignore(check->intake, "key")));
}

pg_noreturn static void
report_other_key(const RecordKey *check, const char *detail)
{
	ereport(
		ERROR, errcode(ERRCODE_SINK_DOES_NOT_FIT),
		errmsg("the key of sink \"%s\" is not the source's key", check->intake->sink_name),
		errdetail("%s", detail),
		errhint(
			"Give the table the source's key. If the sink's key is unique at the source, never changes and comes with each delete, run %s",
			statement_to_ignore(check->intake, "key")));
}

static bool
is_taken(const RecordKey *check, const Value *member)
{
	ListCell *column;
	ListCell *field;

	foreach (column, check->columns)
		foreach (field, ((KeyColumn *) lfirst(column))->in_key)
			if (field_value(lfirst(field)) == member)
				return true;
	foreach (field, check->intake->ignored)
		if (field_parent(lfirst(field)) == check->root && field_value(lfirst(field)) == member)
			return true;
	return false;
}

/* A key column that is not the row's, such as the topic, may tell several sources apart. */
static void
check_is_source_key(const RecordKey *check, const Value *source_key)
{
	ListCell *cell;

	for_each_child (member, source_key)
		if (!is_taken(check, member))
			report_other_key(
				check, psprintf("No key column takes %s, so rows that differ in it would merge.",
								field_member_path(check->root, member)));
	foreach (cell, check->columns)
	{
		const KeyColumn *column = lfirst(cell);

		if (column->map->by_name && find_in_key(column) == NULL)
			report_other_key(
				check, psprintf("The source's key lacks \"%s\", so updates and deletes could miss.",
								map_name(check->intake, column->map)));
	}
}

void
record_key_check(RecordKey *check, const Row *key)
{
	const Record *record = check->intake->paths->record;
	const Value *own;
	ListCell *cell;

	if (record->key.len == 0 || just_repeats_field(check, record->key) ||
		!can_be_read(check, record))
		return;
	own = field_value(check->root);
	if (own == NULL || own->kind != VALUE_OBJECT)
		return;
	if (check->intake->envelope->captures_changes)
		check_is_source_key(check, own);
	foreach (cell, check->columns)
		check_column(check, lfirst(cell), key);
}
