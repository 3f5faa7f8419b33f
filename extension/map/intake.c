/*
 * intake.c
 *		What a sink reads of its records, and what it has been told to ignore.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "catalog/query.h"
#include "map/intake.h"

static bool
starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* An entry is a name under the root.  What is elsewhere in the record is given by its path. */
static void
ignore(Intake *intake, const char *entry)
{
	intake->ignore_fields = lappend(intake->ignore_fields, pstrdup(entry));
	intake->ignored = lappend(intake->ignored, field_child(intake->envelope->root, entry));
	if (starts_with(entry, "value.") || starts_with(entry, "header.") || starts_with(entry, "key."))
		intake->ignored = lappend(intake->ignored, path_parse(intake->paths, entry));
}

Intake *
intake_create(const Sink *sink, const Layout *layout, Paths *paths, const Envelope *envelope,
			  const ColumnMap *maps)
{
	Intake *intake = palloc(sizeof(Intake));
	ListCell *cell;

	*intake = (Intake){layout, paths, envelope, maps, pstrdup(sink->name)};
	foreach (cell, sink->ignore_fields)
		ignore(intake, lfirst(cell));
	return intake;
}

/*
 * The user has said that the sink is not to write a column that is excluded or generated, and so
 * that its field goes unread.  Nobody has said so of a field that has another column's name.
 */
void
intake_reserve_columns(const Intake *intake)
{
	const Layout *layout = intake->layout;

	for (int column = 0; column < layout->ncolumns; column++)
	{
		if (layout_attribute(layout, column)->attisdropped || column == layout->place)
			continue;
		if (column_is_written(layout, column))
			field_reserve(intake->envelope->root, layout_name(layout, column));
		else
			field_child(intake->envelope->root, layout_name(layout, column));
	}
}

bool
intake_covers(const Intake *intake, const Field *field)
{
	ListCell *cell;

	foreach (cell, intake->ignored)
		if (field_is_within(field, lfirst(cell)))
			return true;
	return column_maps_read(intake->layout, intake->maps, field);
}

char *
statement_to_set(const Intake *intake, const char *setting, const char *value)
{
	return psprintf("SELECT lww.alter_sink(%s, %s => %s);", quote_literal_cstr(intake->sink_name),
					setting, quote_literal_cstr(value));
}

char *
statement_to_ignore(const Intake *intake, const char *entry)
{
	List *entries = lappend(list_copy(intake->ignore_fields), (char *) entry);

	return statement_to_set(intake, "ignore_fields",
							OidOutputFunctionCall(F_ARRAY_OUT, arg_strings(entries).datum.value));
}

char *
statement_to_ignore_member(const Intake *intake, const Field *parent, const Value *member)
{
	return statement_to_ignore(intake, parent == intake->envelope->root
										   ? excerpt(member->name, member->name_len)
										   : field_member_path(parent, member));
}
