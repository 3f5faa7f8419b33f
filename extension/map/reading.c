/*
 * reading.c
 *		What a sink reads of its records, and what it has been told to ignore.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "catalog/query.h"
#include "map/reading.h"

static bool
starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* An entry is a name under the root.  What is elsewhere in the record is given by its path. */
static void
ignore(Reading *reading, const char *entry)
{
	reading->ignore_fields = lappend(reading->ignore_fields, pstrdup(entry));
	reading->ignored = lappend(reading->ignored, field_child(reading->envelope->root, entry));
	if (starts_with(entry, "value.") || starts_with(entry, "header.") || starts_with(entry, "key."))
		reading->ignored = lappend(reading->ignored, path_parse(reading->paths, entry));
}

Reading *
reading_create(const Sink *sink, const Layout *layout, Paths *paths, const Envelope *envelope,
			   const ColumnMap *maps)
{
	Reading *reading = palloc(sizeof(Reading));
	ListCell *cell;

	*reading = (Reading){layout, paths, envelope, maps, pstrdup(sink->name)};
	foreach (cell, sink->ignore_fields)
		ignore(reading, lfirst(cell));
	return reading;
}

/*
 * The user has said that the sink is not to write a column that is excluded or generated, and so
 * that its field goes unread.  Nobody has said so of a field that has another column's name.
 */
void
reading_reserve_columns(const Reading *reading)
{
	const Layout *layout = reading->layout;

	for (int column = 0; column < layout->ncolumns; column++)
	{
		if (layout_attribute(layout, column)->attisdropped)
			continue;
		if (column_is_written(layout, column))
			field_reserve(reading->envelope->root, layout_name(layout, column));
		else
			field_child(reading->envelope->root, layout_name(layout, column));
	}
}

bool
reading_covers(const Reading *reading, const Field *field)
{
	ListCell *cell;

	foreach (cell, reading->ignored)
		if (field_is_within(field, lfirst(cell)))
			return true;
	return column_maps_read(reading->layout, reading->maps, field);
}

char *
statement_to_set(const Reading *reading, const char *setting, const char *value)
{
	return psprintf("SELECT lww.alter_sink(%s, %s => %s);", quote_literal_cstr(reading->sink_name),
					setting, quote_literal_cstr(value));
}

char *
statement_to_ignore(const Reading *reading, const char *entry)
{
	List *entries = lappend(list_copy(reading->ignore_fields), (char *) entry);

	return statement_to_set(reading, "ignore_fields",
							OidOutputFunctionCall(F_ARRAY_OUT, arg_strings(entries).datum.value));
}

char *
statement_to_ignore_member(const Reading *reading, const Field *parent, const Value *member)
{
	return statement_to_ignore(reading, parent == reading->envelope->root
											? excerpt(member->name, member->name_len)
											: field_member_path(parent, member));
}
