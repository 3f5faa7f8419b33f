/*
 * layout.c
 *		Finds the columns of a Layout, and refuses a table that can have none.
 */
#include "postgres.h"

#include "catalog/catalog.h"
#include "catalog/pg_inherits.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "catalog/layout.h"
#include "catalog/role.h"

void
layout_check_table(Relation table)
{
	const char *name = RelationGetRelationName(table);
	char kind = table->rd_rel->relkind;
	ListCell *cell;

	if ((kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE) ||
		IsSystemRelation(table) ||
		strcmp(get_namespace_name(RelationGetNamespace(table)), "lww") == 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" cannot be the target of a sink", name),
				errhint("The target must be an ordinary or a partitioned table of your own."));
	if (table->rd_rules != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("table \"%s\" has rules", name), errhint("Use triggers instead."));

	foreach (cell, find_all_inheritors(RelationGetRelid(table), NoLock, NULL))
	{
		/* A partition that we have not locked may just have been dropped. */
		char *part = get_rel_name(lfirst_oid(cell));

		if (part != NULL && get_rel_persistence(lfirst_oid(cell)) != RELPERSISTENCE_PERMANENT)
			ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
					errmsg("table \"%s\" is unlogged or temporary", part),
					errdetail("A crash would empty it, while the sink's offsets stayed."),
					errhint("Use a logged table."));
	}
}

int
layout_find_column(const Layout *layout, const char *name, const char *setting)
{
	List *names = NIL;

	for (int column = 0; column < layout->ncolumns; column++)
	{
		if (layout_attribute(layout, column)->attisdropped)
			continue;
		if (strcmp(layout_name(layout, column), name) == 0)
			return column;
		names = lappend(names, layout_name(layout, column));
	}
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" in %s does not exist in table \"%s\"", name, setting,
				   get_rel_name(layout->relid)),
			errhint("Its columns are: %s.", names_to_sql(names)));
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
