/*
 * sql_text.c
 *		Writes names and types as SQL.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "catalog/layout.h"
#include "catalog/role.h"

char *
names_to_sql(List *names)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach (cell, names)
		appendStringInfo(&text, "%s%s", text.len > 0 ? ", " : "", quote_identifier(lfirst(cell)));
	return text.data;
}

char *
table_to_sql(Oid relid)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
									  get_rel_name(relid));
}

/* The type has no modifier, so that tombstones need no change when varchar(2) becomes varchar(9).
 */
char *
sort_column_type_sql(const SortColumn *column)
{
	char *type = format_type_extended(column->type, -1,
									  FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
	int level;

	if (column->collation == get_typcollation(column->type))
		return type;

	/* The collation's name is qualified unless the search_path finds it. */
	level = guc_pin_conversion();
	type = psprintf("%s COLLATE %s", type, generate_collation_name(column->collation));
	guc_restore(level);
	return type;
}
