/*
 * place_column.c
 *		Gives a table the column _place, if its version needs it.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/role.h"
#include "catalog/sql_text.h"
#include "commands/place_column.h"
#include "convert/encoding.h"
#include "map/column_map.h"
#include "pipeline/plan_cache.h"
#include "rule/rule.h"

static bool
is_read_as_epoch(const SinkPlan *plan, int column)
{
	const ColumnMap *maps = mapping_column_maps(plan->mapping);

	for (const ColumnMap *map = maps; map < maps + plan->layout->nmapped; map++)
		if (map->column == column && !map->is_position)
			return encoding_is_epoch(map->converter->options.encoding);
	return false;
}

/* Two changes can have one time, and an offset means nothing without its partition. */
static bool
needs_places(const SinkPlan *plan)
{
	const SortColumn *last;

	if (plan->rule->settles_tie == NULL)
		return false;
	last = &plan->layout->versions[plan->layout->nversions - 1];
	return last->type == DATEOID || last->type == TIMESTAMPOID || last->type == TIMESTAMPTZOID ||
		   last->type == TIMEOID || last->type == TIMETZOID ||
		   plan->layout->columns[last->column].is_of_delivery ||
		   is_read_as_epoch(plan, last->column);
}

/* The columns of a partition, or of a typed table, are not its own to choose. */
static bool
can_add_column(Oid relid)
{
	Relation table = table_open(relid, NoLock);
	bool can = !table->rd_rel->relispartition && !OidIsValid(table->rd_rel->reloftype);

	table_close(table, NoLock);
	return can && get_attnum(relid, PLACE_COLUMN) == InvalidAttrNumber;
}

void
place_column_provide(const Sink *sink)
{
	Oid relid = sink->target.relid;
	SinkPlan *plan = plan_open(sink, AccessShareLock);
	bool is_needed = needs_places(plan);

	plan_close(plan);
	if (!is_needed || !can_add_column(relid))
		return;
	owner_run(relid, psprintf("ALTER TABLE %s ADD COLUMN " PLACE_COLUMN " pg_catalog.text",
							  table_to_sql(relid)));
	ereport(NOTICE,
			errmsg("added column \"%s\" to table \"%s\"", PLACE_COLUMN, get_rel_name(relid)));
}
