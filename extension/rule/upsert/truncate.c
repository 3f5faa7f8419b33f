/*
 * truncate.c
 *		Deletes all that was written at or below a version, whatever its key.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "rule/upsert/patch_aside.h"
#include "rule/upsert/truncate.h"
#include "store/buckets.h"
#include "rule/upsert/upserts.h"
#include "store/newcomers.h"
#include "store/whole_table.h"

typedef struct Clearing
{
	const SinkPlan *plan;
	const Row *version;
	uint64 rows_deleted;
} Clearing;

static bool
has_row(const SinkPlan *plan, const Row *key)
{
	Writer *writer = writer_open_key(plan, NULL, key);
	bool found = writer_fetch_row(writer, 0) != NULL;

	writer_close(writer);
	return found;
}

/*
 * A patched row above the version loses the columns that are not.  The floor is left out of the
 * bounds, since it may be at this very version already, and would make the edit stale.
 */
static bool
clear_patched_row(const Layout *layout, const Aside *aside, void *arg)
{
	Clearing *clearing = arg;
	Edit *edit;
	bool had_row;

	if (aside->partial == NULL)
		return true;
	edit = edit_create(layout, ACTION_TRUNCATE);
	row_copy_into(layout, &edit->row, aside->key);
	for (int i = 0; i < layout->nversions; i++)
		row_set(&edit->row, layout->versions[i].column,
				row_get(clearing->version, layout->versions[i].column));
	had_row = has_row(clearing->plan, &edit->row);
	upserts_write(clearing->plan, &(Bounds){.any_partial = true}, &edit, 1, false);
	if (had_row && edit->outcome == OUTCOME_DELETED && !has_row(clearing->plan, &edit->row))
		clearing->rows_deleted++;
	return true;
}

static uint64
delete_rows_through(const SinkPlan *plan, const Row *version)
{
	Cascade *cascade = cascade_open(plan->cascade);

	cascade_before_delete_through(cascade, version);
	cascade_close(cascade);
	return table_delete_through(plan->layout, version);
}

uint64
truncate_clear_through(const SinkPlan *plan, Bounds *bounds, const Row *version)
{
	Clearing clearing = {plan, version};

	newcomers_note_clearing(plan->layout, version);
	if (bounds->any_partial)
		aside_scan(plan->layout, GetLatestSnapshot(), clear_patched_row, &clearing);
	return clearing.rows_deleted + delete_rows_through(plan, version);
}

/* To a row's columns, the delete of its key is as a truncate.  A soft one clears none. */
static bool
clear_if_missed(const Layout *layout, const Aside *aside, void *arg)
{
	Clearing clearing = *(Clearing *) arg;

	if (layout->soft_delete < 0 && aside->tombstone != NULL &&
		!is_erasure(layout, aside->tombstone) &&
		!is_at_or_below(layout, aside->tombstone, clearing.version))
		clearing.version = aside->tombstone;
	if (patch_lists_write_through(layout, aside, clearing.version))
		clear_patched_row(layout, aside, &clearing);
	return true;
}

void
truncate_clear_missed(const SinkPlan *plan)
{
	buckets_lock(plan->layout, ALL_BUCKETS);
	aside_scan(plan->layout, GetLatestSnapshot(), clear_if_missed,
			   &(Clearing){plan, newcomers_cleared_through(plan->layout)});
}

static bool
outlasts_floor(const Layout *layout, const Aside *aside, void *floor)
{
	return aside->partial != NULL || aside->tombstone == NULL ||
		   tombstone_compare(layout, floor, aside->tombstone) < 0;
}

void
truncate_write(const SinkPlan *plan, Bounds *bounds, Edit *truncate)
{
	truncate->outcome = OUTCOME_STALE;
	if (is_at_or_below(plan->layout, &truncate->row, bounds->floor))
		return;
	truncate->outcome = OUTCOME_TRUNCATED;
	truncate_clear_through(plan, bounds, &truncate->row);
	bounds->floor = &truncate->row;
	bounds_store_floor(plan->layout, bounds->floor);
	aside_scan(plan->layout, GetLatestSnapshot(), outlasts_floor, &truncate->row);
}
