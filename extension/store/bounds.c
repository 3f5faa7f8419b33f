/*
 * bounds.c
 *		Keeps a target's floor and horizon, each as the texts of its version columns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/role.h"
#include "map/row_text.h"
#include "store/bounds.h"

Bounds
bounds_load(const Layout *layout)
{
	QueryRows rows = catalog_query(
		"SELECT floor, horizon, any_partial, EXISTS (SELECT FROM lww.parked_record WHERE kind = 'tie') AS any_tie"
		" FROM lww.target WHERE relation = $1",
		arg_datum(REGCLASSOID, layout->relid));
	List *floor = rows_strings(rows, 0, "floor");
	List *horizon = rows_strings(rows, 0, "horizon");
	Bounds bounds = {.any_partial = rows_bool(rows, 0, "any_partial"),
					 .any_tie = rows_bool(rows, 0, "any_tie")};
	int level;

	if (floor == NIL && horizon == NIL)
		return bounds;
	level = guc_pin_conversion();
	bounds.floor = floor != NIL ? version_from_texts(layout, floor) : NULL;
	bounds.horizon = horizon != NIL ? version_from_texts(layout, horizon) : NULL;
	guc_restore(level);
	return bounds;
}

static void
store_bound(const Layout *layout, const char *name, const Row *version)
{
	int level = guc_pin_conversion();

	catalog_query(psprintf("UPDATE lww.target SET %s = nullif($2, '{}') WHERE relation = $1", name),
				  arg_datum(REGCLASSOID, layout->relid),
				  arg_strings(version_to_texts(layout, version)));
	guc_restore(level);
}

void
bounds_store_floor(const Layout *layout, const Row *floor)
{
	store_bound(layout, "floor", floor);
}

void
bounds_store_horizon(const Layout *layout, const Row *horizon)
{
	store_bound(layout, "horizon", horizon);
}

void
bounds_note_partial(const Layout *layout, Bounds *bounds)
{
	catalog_query(
		"UPDATE lww.target SET any_partial = true WHERE relation = $1 AND NOT any_partial",
		arg_datum(REGCLASSOID, layout->relid));
	bounds->any_partial = true;
}
