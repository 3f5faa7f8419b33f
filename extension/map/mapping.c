/*
 * mapping.c
 *		Turns records into Changes, by a plan that is compiled once.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "compat.h"
#include "path/condition.h"
#include "map/mapping.h"
#include "map/order.h"
#include "map/source.h"
#include "registry/schemas.h"

struct Mapping
{
	const Layout *layout;
	Paths *paths;
	const Decoder *key_decoder;
	const Decoder *old_key_decoder;
	Source *sources;
	Envelope *envelope;
	Field *root;
	bool leaves_absent_alone;
	Order *order;          /* or NULL */
	bool needs_root;       /* a record without it would give a row of defaults */
	bool takes_whole_root; /* so that none of its fields is ignored */
	Condition *deleted_when;
	Condition *only_when;
	NewFields new_fields;
	MemoryContext scratch; /* the decoded record, and what converting it leaves over */
	MemoryContext result_context;
	const KeyFilter *filter;

	/* What is being converted, for messages. */
	const Source *source;
	const Field *field;
};

static bool
is_within(const Field *field, const Field *outer)
{
	size_t len = strlen(field_path(outer));

	return strncmp(field_path(field), field_path(outer), len) == 0 &&
		   (field_path(field)[len] == '\0' || field_path(field)[len] == '.');
}

static void
survey_root(Mapping *mapping)
{
	const Layout *layout = mapping->layout;
	ListCell *cell;

	for (const Source *source = mapping->sources; source < mapping->sources + layout->nmapped;
		 source++)
	{
		mapping->needs_root |=
			source->by_name && layout->columns[source->column].role == ROLE_CONTENT;
		foreach (cell, source->fields)
			mapping->takes_whole_root |= is_within(mapping->root, lfirst(cell));
	}

	/* A field that has the name of a column is not new, even if the column does not take it. */
	for (int column = 0; column < layout->ncolumns; column++)
		if (!layout_attribute(layout, column)->attisdropped)
			field_child(mapping->root, layout_name(layout, column));
}

Mapping *
mapping_compile(const Layout *layout, const Sink *sink)
{
	Mapping *mapping = palloc0(sizeof(Mapping));
	Paths *paths = paths_create(sink_decoder(sink, false));

	mapping->layout = layout;
	mapping->paths = paths;
	mapping->key_decoder = mapping->old_key_decoder = sink_decoder(sink, true);

	/* A header has JSON, whatever the format of keys. */
	if (mapping->key_decoder->schemas != NULL)
		mapping->old_key_decoder = decoder_create("auto", true);
	mapping->envelope = envelope_create(sink, paths);
	mapping->root = mapping->envelope->root;
	mapping->leaves_absent_alone = sink->mode == MODE_PATCH || sink->mode == MODE_SEQUENCE;
	if (sink->merge_by != NULL && strcmp(sink->merge_by, "timestamp") != 0)
		mapping->order = order_parse(paths, sink->merge_by);
	mapping->sources = sources_compile(layout, sink, paths, mapping->envelope);
	if (sink->deleted_when != NULL)
		mapping->deleted_when = condition_parse(paths, sink->deleted_when, "deleted_when");
	if (sink->only_when != NULL)
		mapping->only_when = condition_parse(paths, sink->only_when, "only_when");
	survey_root(mapping);
	mapping->new_fields =
		(NewFields){CurrentMemoryContext, sink->on_new_field, mapping->envelope->own_prefix};
	mapping->scratch = AllocSetContextCreate(CurrentMemoryContext, "lww record", 32 * 1024,
											 32 * 1024, ALLOCSET_DEFAULT_MAXSIZE);
	return mapping;
}

pg_noreturn static void
report_unidentified(const Mapping *mapping, const Source *source, const Value *value,
					bool is_delete)
{
	const char *name = layout_name(mapping->layout, source->column);
	bool is_key = mapping->layout->columns[source->column].role == ROLE_KEY;

	ereport(
		ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		errmsg("record has no %s", is_key ? "key" : "version"),
		errdetail("Column \"%s\" is read from %s, which is %s.", name, source_describe(source),
				  value == NULL ? "absent" : "null"),
		is_delete && !is_key
			? errhint(
				  "If deletes carry their version in a header, add \"header.%s\" to the column's paths.",
				  name)
			: 0);
}

static bool
leaves_alone(const Mapping *mapping, const Value *value)
{
	if (value == NULL)
		return mapping->leaves_absent_alone;
	return mapping->envelope->is_unchanged != NULL && mapping->envelope->is_unchanged(value);
}

static void
keep_result(Mapping *mapping, Change *change, int column, NullableDatum datum)
{
	MemoryContextSwitchTo(mapping->result_context);
	change_set_copy(mapping->layout, change, column, datum);
	MemoryContextSwitchTo(mapping->scratch);
}

static void
check_sequence(const Layout *layout, int64 number)
{
	if (number < layout->first_sequence || number == PG_INT64_MAX)
		ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
				errmsg("sequence number " INT64_FORMAT " is out of range", number),
				errhint("The sink's first_sequence is " INT64_FORMAT ".", layout->first_sequence));
}

/* Converts in the scratch context, and copies only the result to where the Change is. */
static void
map_column(Mapping *mapping, const Source *source, Change *change)
{
	const Column *column = &mapping->layout->columns[source->column];
	bool is_constant = source->fields == NIL;
	const Value *value = source_read(source, &mapping->field);
	NullableDatum datum;

	if (column->role != ROLE_CONTENT && value_is_null(value) && !is_constant)
		report_unidentified(mapping, source, value, change->is_delete);
	if (column->role == ROLE_CONTENT && !is_constant && leaves_alone(mapping, value))
	{
		change->unwritten[source->column] = change->is_partial = true;
		return;
	}
	if (value == NULL && !is_constant && (column->fill != NULL || !column->constant.isnull))
	{
		change->omitted[source->column] = column->fill != NULL;
		change_set(change, source->column, column->constant);
		return;
	}

	/* A null goes through too, since a domain or an expression may have a say. */
	if (value == NULL)
		mapping->field = is_constant ? NULL : linitial(source->fields);
	mapping->source = source;
	datum = convert(source->converter, value);
	if (source->expression != NULL)
		datum = expression_evaluate(source->expression, &datum);
	if (datum.isnull && column->role != ROLE_CONTENT)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a key or a version must not be null"));

	/* A partial row may wait aside, where no constraint would see this. */
	if (datum.isnull && column->is_required && mapping->layout->by_column)
		ereport(
			ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
			errmsg("value is %s, and the column is NOT NULL", value == NULL ? "absent" : "null"));
	keep_result(mapping, change, source->column, datum);
	if (column->role == ROLE_VERSION && mapping->layout->mode == MODE_SEQUENCE)
		check_sequence(mapping->layout, change_sequence(mapping->layout, change));
	mapping->source = NULL;
}

static void
map_columns(Mapping *mapping, Change *change, ColumnRole first_role, ColumnRole last_role)
{
	for (const Source *source = mapping->sources;
		 source < mapping->sources + mapping->layout->nmapped; source++)
	{
		ColumnRole role = mapping->layout->columns[source->column].role;

		if (role < first_role || role > last_role)
			continue;
		if (source->is_position)
			keep_result(
				mapping, change, source->column,
				(NullableDatum){mapping->envelope->version(mapping->envelope, &change->source_time),
								false});
		else
			map_column(mapping, source, change);
	}
}

/* An envelope's root may be one of its own. */
static void
begin_record(Mapping *mapping, const Record *record, const Decoder *key_decoder)
{
	paths_begin_record(mapping->paths, record, key_decoder);
	if (field_top(mapping->root) == mapping->root)
		field_reset(mapping->root);
}

static Change *
make_change(Mapping *mapping)
{
	Change *change;

	MemoryContextSwitchTo(mapping->result_context);
	change = change_create(mapping->layout);
	MemoryContextSwitchTo(mapping->scratch);
	return change;
}

/* NULL if the source's key is not ours, so that it does not have all that ours needs. */
static Change *
map_old_key(Mapping *mapping, Bytes bytes)
{
	Record *record = palloc(sizeof(Record));
	const Field *unused;
	Change *key;

	*record = (Record){.key = bytes, .partition = -1, .offset = -1, .time = DT_NOBEGIN};
	begin_record(mapping, record, mapping->old_key_decoder);
	for (const Source *source = mapping->sources;
		 source < mapping->sources + mapping->layout->nmapped; source++)
		if (mapping->layout->columns[source->column].role == ROLE_KEY && source->fields != NIL &&
			value_is_null(source_read(source, &unused)))
			return NULL;
	key = make_change(mapping);
	map_columns(mapping, key, ROLE_KEY, ROLE_KEY);
	return key;
}

/* A delete converts only its key and its version. */
static Change *
map_change(Mapping *mapping, const Record *record)
{
	Field *value = mapping->paths->roots[PART_VALUE];
	Opened opened = mapping->envelope->open(mapping->envelope);
	ColumnRole first_role = opened.action == ACTION_TRUNCATE ? ROLE_VERSION : ROLE_KEY;
	Change *change;

	if (opened.action == ACTION_SKIP ||
		(opened.action != ACTION_UPSERT && mapping->layout->mode == MODE_APPEND) ||
		(mapping->only_when != NULL &&
		 !condition_holds(mapping->only_when, value_is_null(field_value(value)) ? value : NULL)))
		return NULL;
	change = make_change(mapping);
	change->overwrites = record->overwrites;
	change->moves_row = opened.moves_row;
	change->is_truncate = opened.action == ACTION_TRUNCATE;
	change->is_delete =
		opened.action != ACTION_UPSERT ||
		(mapping->deleted_when != NULL && condition_holds(mapping->deleted_when, NULL));
	if (mapping->filter != NULL && first_role == ROLE_KEY)
	{
		map_columns(mapping, change, ROLE_KEY, ROLE_KEY);
		if (!mapping->filter->is_wanted(change, mapping->filter->arg))
			return NULL;
		first_role = ROLE_VERSION;
	}
	if (change->is_delete)
	{
		map_columns(mapping, change, first_role, ROLE_VERSION);
		return change;
	}

	if (mapping->needs_root && value_is_null(field_value(mapping->root)))
		ereport(ERROR, errcode(ERRCODE_SQL_JSON_OBJECT_NOT_FOUND),
				errmsg("record has no %s", field_path(mapping->root)),
				errhint("If that makes it a delete, say so in deleted_when."));
	map_columns(mapping, change, first_role, ROLE_CONTENT);
	if (mapping->order != NULL)
		order_read(mapping->order);
	if (!mapping->takes_whole_root)
		new_fields_note(&mapping->new_fields, mapping->paths, mapping->root);
	if (opened.old_key.data != NULL)
		change->old_key = map_old_key(mapping, opened.old_key);
	return change;
}

static Change *
map_key(Mapping *mapping, const Record *record)
{
	Change *key = make_change(mapping);

	mapping->envelope->open(mapping->envelope);
	map_columns(mapping, key, ROLE_KEY, ROLE_KEY);
	return key;
}

static Change *
map_key_and_version(Mapping *mapping, const Record *record)
{
	Change *change = map_key(mapping, record);

	map_columns(mapping, change, ROLE_VERSION, ROLE_VERSION);
	return change;
}

static Change *
map_record(Mapping *mapping, const Record *record, Change *(*map)(Mapping *, const Record *) )
{
	Change *change;

	MemoryContextReset(mapping->scratch);
	mapping->result_context = MemoryContextSwitchTo(mapping->scratch);
	mapping->source = NULL;
	begin_record(mapping, record, mapping->key_decoder);
	change = map(mapping, record);
	MemoryContextSwitchTo(mapping->result_context);
	MemoryContextReset(mapping->scratch);
	return change;
}

Change *
mapping_apply(Mapping *mapping, const Record *record, const KeyFilter *filter)
{
	mapping->filter = filter;
	return map_record(mapping, record, map_change);
}

Change *
mapping_key(Mapping *mapping, const Record *record)
{
	return map_record(mapping, record, map_key);
}

Change *
mapping_key_and_version(Mapping *mapping, const Record *record)
{
	return map_record(mapping, record, map_key_and_version);
}

long double
mapping_order(Mapping *mapping, const Record *record)
{
	MemoryContext outer;
	long double order;

	MemoryContextReset(mapping->scratch);
	outer = MemoryContextSwitchTo(mapping->scratch);
	begin_record(mapping, record, mapping->key_decoder);
	order = strtold(order_read(mapping->order), NULL);
	MemoryContextSwitchTo(outer);
	return order;
}

Expression **
mapping_combines(const Mapping *mapping)
{
	Expression **combines = palloc0(mapping->layout->ncolumns * sizeof(Expression *));

	for (int i = 0; i < mapping->layout->nmapped; i++)
		combines[mapping->sources[i].column] = mapping->sources[i].combine;
	return combines;
}

NewFields *
mapping_new_fields(Mapping *mapping)
{
	return &mapping->new_fields;
}

char *
mapping_culprit(const Mapping *mapping)
{
	if (mapping->source == NULL)
		return NULL;
	return psprintf("column \"%s\", read from %s",
					layout_name(mapping->layout, mapping->source->column),
					mapping->field ? field_path(mapping->field) : "its expr");
}

static const Source *
first_version_source(const Mapping *mapping)
{
	const Source *source = mapping->sources;

	while (source->column != mapping->layout->versions[0].column)
		source++;
	return source;
}

bool
mapping_has_source_versions(const Mapping *mapping)
{
	return mapping->layout->nversions > 0 && first_version_source(mapping)->is_position;
}

bool
mapping_versions_by_offset(const Mapping *mapping)
{
	return mapping->layout->nversions > 0 && list_member_ptr(first_version_source(mapping)->fields,
															 mapping->paths->roots[PART_OFFSET]);
}
