/*
 * evolve.c
 *		Acts on the new fields that the mapping has met: lists them, or adds their columns.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "catalog/role.h"
#include "pipeline/evolve.h"
#include "pipeline/plan_cache.h"

static void
list_field(const Sink *sink, const NewField *field)
{
	catalog_query(
		"INSERT INTO lww.sink_field SELECT $1, $2"
		" WHERE (SELECT count(*) FROM lww.sink_field WHERE sink_id = $1) < $3 ON CONFLICT DO NOTHING",
		arg_int4(sink->id), arg_text(field->name), arg_int4(MAX_NEW_FIELDS));
}

/* The name comes from a record, and is quoted, so it stays a name whatever it holds. */
static void
add_column(const Layout *layout, const NewField *field)
{
	owner_run(layout->relid,
			  psprintf("ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s %s", table_to_sql(layout->relid),
					   quote_identifier(field->name), format_type_be_qualified(field->type)));
}

/* Of several spellings of a name, the first gets the column and the others then match it. */
static bool
has_been_added(List *added, const NewField *field)
{
	ListCell *cell;

	foreach (cell, added)
		if (field_names_match(((NewField *) lfirst(cell))->utf8, field->utf8))
			return true;
	return false;
}

bool
evolve_table(SinkPlan *plan)
{
	NewFields *new_fields = mapping_new_fields(plan->mapping);
	List *added = NIL;
	ListCell *cell;

	if (!new_fields->has_news)
		return false;
	new_fields->has_news = false;
	foreach (cell, new_fields->fields)
	{
		NewField *field = lfirst(cell);

		if (new_fields->policy == NEW_FIELD_IGNORE && !field->is_reported)
			list_field(plan->sink, field);
		field->is_reported = true;
		if (new_fields->policy == NEW_FIELD_ADD && OidIsValid(field->type) &&
			!has_been_added(added, field))
		{
			add_column(plan->layout, field);
			added = lappend(added, field);
		}
	}
	if (added != NIL)
		plan_recompile(plan);
	return added != NIL;
}
