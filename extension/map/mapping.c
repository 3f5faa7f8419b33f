/*
 * mapping.c
 *		Turns records into Changes, by a plan that is compiled once.
 */
#include "postgres.h"

#include "utils/datum.h"
#include "utils/memutils.h"

#include "map/condition.h"
#include "map/mapping.h"
#include "map/source.h"

struct Mapping
{
	const Layout *layout;
	Paths *paths;
	Source *sources;
	Condition *deleted_when;
	MemoryContext scratch; /* the decoded record, and what converting it leaves over */

	/* What is being converted, for messages. */
	const Source *source;
	const Field *field;
};

Mapping *
mapping_compile(const Layout *layout, const Sink *sink)
{
	Mapping *mapping = palloc0(sizeof(Mapping));

	mapping->layout = layout;
	mapping->paths = paths_create(decoder_for_values(sink->format), decoder_for_keys("auto"));
	mapping->sources = sources_compile(layout, sink, mapping->paths);
	if (sink->deleted_when != NULL)
		mapping->deleted_when = condition_parse(mapping->paths, sink->deleted_when, "deleted_when");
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
	Form_pg_attribute attribute = layout_attribute(mapping->layout, source->column);
	const Value *value = source_read(source, &mapping->field);
	NullableDatum datum = column->constant;

	if (column->role != ROLE_CONTENT && value_is_null(value))
		report_unidentified(mapping, source, value, change->is_delete);
	if (value == NULL)
		change->omitted[source->column] = column->fill != NULL;
	if (value == NULL && (column->fill != NULL || !datum.isnull))
	{
		change_set(change, source->column, datum);
		return;
	}

	if (value == NULL)
		mapping->field = linitial(source->fields);
	mapping->source = source;
	datum = convert(source->converter, value);
	mapping->source = NULL;
	if (!datum.isnull && !attribute->attbyval)
	{
		MemoryContextSwitchTo(result_context);
		datum.value = datumCopy(datum.value, false, attribute->attlen);
		MemoryContextSwitchTo(mapping->scratch);
	}
	change_set(change, source->column, datum);
}

static Change *
map_record(Mapping *mapping, const Record *record, bool only_key)
{
	const Layout *layout = mapping->layout;
	Change *change = change_create(layout);
	MemoryContext outer;

	MemoryContextReset(mapping->scratch);
	outer = MemoryContextSwitchTo(mapping->scratch);
	mapping->source = NULL;
	paths_begin_record(mapping->paths, record);

	change->overwrites = record->overwrites;
	change->is_delete = only_key || value_is_null(field_value(mapping->paths->roots[PART_VALUE])) ||
						(mapping->deleted_when != NULL && condition_holds(mapping->deleted_when));
	for (const Source *source = mapping->sources; source < mapping->sources + layout->nmapped;
		 source++)
	{
		ColumnRole role = layout->columns[source->column].role;

		if (role == ROLE_KEY || (role == ROLE_VERSION && !only_key) || !change->is_delete)
			map_column(mapping, source, change, outer);
	}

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

char *
mapping_culprit(const Mapping *mapping)
{
	if (mapping->source == NULL)
		return NULL;
	return psprintf("column \"%s\", read from %s",
					layout_name(mapping->layout, mapping->source->column),
					field_path(mapping->field));
}

bool
mapping_versions_by_offset(const Mapping *mapping)
{
	for (int i = 0; i < mapping->layout->nmapped; i++)
		if (mapping->sources[i].column == mapping->layout->versions[0].column)
			return list_member_ptr(mapping->sources[i].fields, mapping->paths->roots[PART_OFFSET]);
	return false;
}
