/*
 * move.c
 *		Takes a sink to another table, which must then know of every delete that the sink has read.
 *
 * The new table gets a copy of what the old one remembers.  The old one still has its rows, so it
 * keeps that too.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/contents.h"
#include "catalog/former_sinks.h"
#include "catalog/target_columns.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"
#include "commands/move.h"
#include "rule/rules.h"
#include "store/newcomers.h"

/* Two histories are not merged: a floor or an epoch of one would misjudge the other's records. */
static void
check_has_no_history(const Target *heir, const Target *old)
{
	bool has_sinks = target_has_other_sinks(heir, 0);

	if (!has_sinks && !target_remembers_deletes(heir) && heir->nepochs == 0)
		return;
	ereport(
		ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
		errmsg("what table \"%s\" remembers of its deletes cannot go to table \"%s\"",
			   get_rel_name(old->relid), get_rel_name(heir->relid)),
		has_sinks ? errdetail("That table has a sink already.")
				  : errdetail("That table remembers deletes of its own."),
		has_sinks
			? errhint("Create a new sink for it, which reads its topics from the start.")
			: errhint(
				  "Create a new sink for it, which reads its topics from the start. Or give up its own: SELECT lww.forget_table(%s);",
				  quote_literal_cstr(table_to_sql(heir->relid))));
}

/* Tombstones are copied by position, and what is aside with them names the columns. */
static void
check_fits(const Target *heir, const Target *old)
{
	if (!tombstone_tables_match(old->tombstones, heir->tombstones))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the tombstones, floor or horizon of table \"%s\" do not fit table \"%s\"",
					   get_rel_name(old->relid), get_rel_name(heir->relid)),
				errhint("Create a new sink, which reads its topics from the start."));
}

/* Returns whether there was anything to copy. */
static bool
copy_memory(const Target *heir, const Target *old)
{
	if (!OidIsValid(old->relid) || !tombstone_table_exists(old) ||
		(!target_remembers_deletes(old) && old->nepochs == 0))
		return false;
	check_has_no_history(heir, old);
	check_fits(heir, old);
	catalog_query("UPDATE lww.target heir SET (floor, horizon, cleared, any_partial, epochs)"
				  " = (old.floor, old.horizon, old.cleared, old.any_partial, old.epochs)"
				  " FROM lww.target old WHERE heir.id = $1 AND old.id = $2",
				  arg_int4(heir->id), arg_int4(old->id));
	tombstone_table_copy(old->tombstones, heir->tombstones);
	target_columns_inherit(heir, old);
	return true;
}

static bool
has_queues(const Sink *sink)
{
	return catalog_query("SELECT FROM lww.queue WHERE sink_id = $1 LIMIT 1", arg_int4(sink->id))
			   .count > 0;
}

void
sink_move(const Sink *sink, int32 target_id)
{
	Target heir = target_by_id(target_id);
	Target old;

	target_lock(sink->target.relid);
	old = target_by_id(sink->target.id);
	if (copy_memory(&heir, &old))
		newcomers_apply_deletes(&heir, heir.relid, sink->soft_delete,
								rule_named(sink->mode)->mapping.leaves_absent_alone);
	else if (has_queues(sink))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the gaps of sink \"%s\" cannot go with it to that table", sink->name),
				errhint("Create a new sink, which reads its topics from the start."));
	contents_copy(&old, &heir);
	catalog_query("UPDATE lww.sink SET target_id = $2 WHERE id = $1", arg_int4(sink->id),
				  arg_int4(heir.id));

	/* A row can be in the care of only one entry. */
	if (targets_share_rows(&heir, &old) && !target_has_other_sinks(&old, 0))
		target_remove(&old);
	else
	{
		former_sink_leave_offsets(sink, offsets_load(sink->id, SLOWEST_WORKER));
		target_release(sink);
	}
}
