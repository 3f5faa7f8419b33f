/*
 * mapping.c
 *		Turns records into Changes, by a plan that is compiled once.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "map/condition.h"
#include "map/mapping.h"
#include "map/source.h"

struct Mapping
{
	const Layout *layout;
	Paths *paths;
	Source *sources;
	Field *root;
	bool needs_root;       /* a record without it would give a row of defaults */
	bool takes_whole_root; /* so that none of its fields is ignored */
	Condition *deleted_when;
	Condition *only_when;
	NewFields new_fields;
	MemoryContext scratch; /* the decoded record, and what converting it leaves over */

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
	Paths *paths =
		paths_create(decoder_for_values(sink->format), decoder_for_keys(sink->key_format));

	mapping->layout = layout;
	mapping->paths = paths;
	mapping->root = path_parse(paths, sink->root);
	mapping->sources = sources_compile(layout, sink, paths, mapping->root);
	if (sink->deleted_when != NULL)
		mapping->deleted_when = condition_parse(paths, sink->deleted_when, "deleted_when");
	if (sink->only_when != NULL)
		mapping->only_when = condition_parse(paths, sink->only_when, "only_when");
	survey_root(mapping);
	mapping->new_fields = (NewFields){CurrentMemoryContext, sink->on_new_field};
	mapping->scratch = AllocSetContextCreate(CurrentMemoryContext, "lww record", 32 * 1024,
											 32 * 1024, ALLOCSET_DEFAULT_MAXSIZE);
	return mapping;
}

static void
pg_attribute_noreturn() report_unidentified(const Mapping *mapping, const Source *source,
											const Value *value, bool is_delete)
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

/* Converts in the scratch context, and copies only the result to where the Change is. */
static void
map_column(Mapping *mapping, const Source *source, Change *change, MemoryContext result_context)
{
	const Column *column = &mapping->layout->columns[source->column];
	bool is_constant = source->fields == NIL;
	const Value *value = source_read(source, &mapping->field);
	NullableDatum datum;

	if (column->role != ROLE_CONTENT && value_is_null(value) && !is_constant)
		report_unidentified(mapping, source, value, change->is_delete);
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
		datum = expression_evaluate(source->expression, datum);
	if (datum.isnull && column->role != ROLE_CONTENT)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a key or a version must not be null"));
	mapping->source = NULL;

	MemoryContextSwitchTo(result_context);
	change_set_copy(mapping->layout, change, source->column, datum);
	MemoryContextSwitchTo(mapping->scratch);
}

static void
map_columns(Mapping *mapping, Change *change, ColumnRole last_role, MemoryContext result_context)
{
	for (const Source *source = mapping->sources;
		 source < mapping->sources + mapping->layout->nmapped; source++)
		if (mapping->layout->columns[source->column].role <= last_role)
			map_column(mapping, source, change, result_context);
}

/* Returns whether the record is one to apply.  A delete converts only its key and version. */
static bool
map_change(Mapping *mapping, Change *change, MemoryContext result_context)
{
	Field *value = mapping->paths->roots[PART_VALUE];
	bool has_null_value = value_is_null(field_value(value));

	if (mapping->only_when != NULL &&
		!condition_holds(mapping->only_when, has_null_value ? value : NULL))
		return false;
	change->is_delete = has_null_value || (mapping->deleted_when != NULL &&
										   condition_holds(mapping->deleted_when, NULL));
	if (!change->is_delete && mapping->needs_root && value_is_null(field_value(mapping->root)))
		ereport(ERROR, errcode(ERRCODE_SQL_JSON_OBJECT_NOT_FOUND),
				errmsg("record has no %s", field_path(mapping->root)),
				errhint("If that makes it a delete, say so in deleted_when."));

	map_columns(mapping, change, change->is_delete ? ROLE_VERSION : ROLE_CONTENT, result_context);
	if (!change->is_delete && !mapping->takes_whole_root)
		new_fields_note(&mapping->new_fields, mapping->root);
	return true;
}

static Change *
map_record(Mapping *mapping, const Record *record, bool only_key)
{
	Change *change = change_create(mapping->layout);
	MemoryContext outer;

	MemoryContextReset(mapping->scratch);
	outer = MemoryContextSwitchTo(mapping->scratch);
	mapping->source = NULL;
	paths_begin_record(mapping->paths, record);
	change->overwrites = record->overwrites;
	if (only_key)
		map_columns(mapping, change, ROLE_KEY, outer);
	else if (!map_change(mapping, change, outer))
		change = NULL;
	MemoryContextSwitchTo(outer);
	MemoryContextReset(mapping->scratch);
	return change;
}

Change *
mapping_apply(Mapping *mapping, const Record *record)
{
	return map_record(mapping, record, false);
}

Change *
mapping_key(Mapping *mapping, const Record *record)
{
	return map_record(mapping, record, true);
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

bool
mapping_versions_by_offset(const Mapping *mapping)
{
	for (int i = 0; i < mapping->layout->nmapped; i++)
		if (mapping->sources[i].column == mapping->layout->versions[0].column)
			return list_member_ptr(mapping->sources[i].fields, mapping->paths->roots[PART_OFFSET]);
	return false;
}
