/*
 * append.c
 *		Mode "append": inserts the records of a log, in the order in which they came.
 *
 * A log has no versions and no deletes.  Its key, if it has one, is the event id.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "utils/builtins.h"
#include "utils/relcache.h"

#include "rule/append/repeats.h"
#include "rule/probes.h"
#include "rule/rule.h"
#include "rule/runs.h"

/* The edits are sorted by key, so the index is read in order and a batch's own repeats meet. */
static void
find_repeats(Writer *writer, Repeats *repeats, Edit **sorted, int count, Probes probes)
{
	const Edit *first = NULL; /* with the present id */
	const Row *stored = NULL;

	for (int i = 0; i < count; i++)
	{
		if (first == NULL || key_compare(writer->layout, &first->row, &sorted[i]->row) != 0)
		{
			writer_next_key(writer);
			first = sorted[i];
			stored = NULL;
			if (!probes_may_skip(&probes))
			{
				stored = writer_fetch_row(writer, i);
				probes_note(&probes, stored != NULL);
			}
		}
		if (stored != NULL)
			repeats_judge_by_row(repeats, sorted[i], stored);
		else if (sorted[i] != first)
			repeats_judge_by_edit(repeats, sorted[i], first);
	}
}

static void
insert_rows(Writer *writer, Edit **edits, int count)
{
	for (int i = 0; i < count; i++)
	{
		if (edits[i]->outcome != OUTCOME_INSERTED)
			continue;
		writer_write_row(writer, &(KeyState){0}, NULL, &(KeyState){&edits[i]->row});
		if (writer->table->suppressed)
			edits[i]->outcome = OUTCOME_SKIPPED;
		writer_next_key(writer);
	}
}

static void
read_back_rows(Writer *writer, Repeats *repeats, Edit **sorted, int count)
{
	writer->table->refresh(writer->table);
	for (int i = 0; i < count; i++)
	{
		const Row *row =
			sorted[i]->outcome == OUTCOME_INSERTED ? writer_fetch_row(writer, i) : NULL;

		if (row != NULL)
			repeats_learn_from_row(repeats, sorted[i], row);
		writer_next_key(writer);
	}
}

static void
write_with_ids(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count, Probes probes)
{
	Edit **sorted = edits_sort_by_key(plan->layout, edits, count, RUN_BY_ARRIVAL);
	Repeats *repeats = repeats_begin(plan, count);
	Writer *writer = writer_open(plan, bounds, sorted, count);

	find_repeats(writer, repeats, sorted, count, probes);
	insert_rows(writer, edits, count);
	if (repeats_fear_triggers(repeats))
		read_back_rows(writer, repeats, sorted, count);
	writer_close(writer);
	repeats_end(repeats);
}

/* The statement that would make the primary key the event id, if the edit has its own; or NULL. */
static char *
suggest_event_id(const SinkPlan *plan, const Edit *edit)
{
	const Layout *layout = plan->layout;
	Relation table = table_open(layout->relid, NoLock);
	Bitmapset *key = RelationGetIndexAttrBitmap(table, INDEX_ATTR_BITMAP_PRIMARY_KEY);
	StringInfoData names;

	table_close(table, NoLock);
	if (bms_is_empty(key))
		return NULL;
	initStringInfo(&names);
	for (int member = -1; (member = bms_next_member(key, member)) >= 0;)
	{
		int column = AttrNumberGetAttrOffset(member + FirstLowInvalidHeapAttributeNumber);

		if (!column_is_mapped(layout, column) || edit->row.omitted[column])
			return NULL;
		appendStringInfo(&names, "%s%s", names.len > 0 ? ", " : "",
						 quote_literal_cstr(layout_name(layout, column)));
	}
	return psprintf("SELECT lww.alter_sink(%s, key_columns => ARRAY[%s]);",
					quote_literal_cstr(plan->sink->name), names.data);
}

static void
hint_at_event_id(void *statement)
{
	if (statement != NULL && geterrcode() == ERRCODE_UNIQUE_VIOLATION)
		errhint("If the primary key is the event id, run %s", (char *) statement);
}

/*
 * A primary key that has a default is not taken for an event id.  If records bring it all the same,
 * one that is sent again is refused by the index, and is blamed only once it has failed alone.
 */
static void
write_without_ids(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count)
{
	ErrorContextCallback hint = {error_context_stack, hint_at_event_id,
								 count == 1 ? suggest_event_id(plan, edits[0]) : NULL};
	Writer *writer = writer_open(plan, bounds, edits, count);

	error_context_stack = &hint;
	insert_rows(writer, edits, count);
	writer_close(writer);
	error_context_stack = hint.previous;
}

static void
append_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count, bool expects_new_keys)
{
	for (int i = 0; i < count; i++)
		edits[i]->outcome = OUTCOME_INSERTED;
	if (plan->layout->nkeys > 0)
		write_with_ids(plan, bounds, edits, count, probes_begin(expects_new_keys));
	else
		write_without_ids(plan, bounds, edits, count);
}

static bool
writes_whole_rows(const SinkPlan *plan)
{
	return true;
}

static const SettingCheck checks[] = {
	{"workers = 1 AND shard IS NULL", "mode \"append\" has one worker and no shards"},
	{"deleted_when IS NULL AND soft_delete IS NULL", "mode \"append\" has no deletes"},
	{0},
};

static const SettingCheck other_checks[] = {
	{"merge_by IS NULL", "merge_by needs mode \"append\""},
	{0},
};

const Rule append_rule = {
	.name = "append",
	.upsert_name = "append",
	.checks = checks,
	.other_checks = other_checks,
	.mapping = {.skips_deletes = true},
	.store_use = STORE_USE_INSERTS_ONLY,
	.write = append_write,
	.writes_whole_rows = writes_whole_rows,
};
