/*
 * one_key.c
 *		Looks at or removes what one key has.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "rule/one_key.h"
#include "rule/writer.h"

bool
key_has_live_row(const SinkPlan *plan, const Row *key)
{
	Writer *writer = writer_open_key(plan, NULL, key);
	bool found = writer_fetch_row(writer, 0) != NULL &&
				 (plan->layout->soft_delete < 0 || aside_fetch(writer->aside, 0).tombstone == NULL);

	writer_close(writer);
	return found;
}

bool
key_is_erased(const SinkPlan *plan, const Row *key)
{
	AsideTable *table = aside_open(plan->layout, (Keys){&key, 1});
	const Row *tombstone = aside_fetch(table, 0).tombstone;
	bool is_erased = tombstone != NULL && is_erasure(plan->layout, tombstone);

	aside_close(table);
	return is_erased;
}

/* Returns whether there was one. */
static bool
delete_row(Writer *writer)
{
	Store *table = writer->table;

	for (;; table->refresh(table))
	{
		if (writer_fetch_row(writer, 0) == NULL)
			return false;
		if (table->delete (table))
			break;
	}
	table->refresh(table);
	if (writer_fetch_row(writer, 0) != NULL)
		ereport(ERROR, errcode(ERRCODE_TRIGGERED_ACTION_EXCEPTION),
				errmsg("a trigger on table \"%s\" keeps the row from being deleted",
					   get_rel_name(writer->layout->relid)),
				errhint("Disable the trigger while the key is forgotten."));
	return true;
}

bool
key_forget(const SinkPlan *plan, const Row *key, bool block)
{
	Writer *writer = writer_open_key(plan, NULL, key);
	bool found = delete_row(writer);

	if (writer->aside != NULL)
	{
		found |= !aside_is_empty(aside_fetch(writer->aside, 0));
		writer_write_tombstone(writer, &(Aside){key}, block ? key : NULL);
	}
	writer_close(writer);
	return found;
}
