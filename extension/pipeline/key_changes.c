/*
 * key_changes.c
 *		Matches the records that wait for half of a change of key with the records that bring it.
 */
#include "postgres.h"

#include "pipeline/key_changes.h"

/* Its values come from the old key.  But it also stops waiting once its own key has a newer row. */
List *
keys_awaited_by(const Layout *layout, const BatchItem *item)
{
	List *keys = NIL;

	for_each_edit (edit, item->edits)
		if (edit->awaits_old_key)
			keys = lappend_int(lappend_int(keys, key_hash(layout, edit->old_key)),
							   key_hash(layout, &edit->row));
	return keys;
}

List *
keys_changed_by(const Layout *layout, const BatchItem *items, int count, List *keys)
{
	for (const BatchItem *item = items; item < items + count; item++)
		for_each_edit (edit, item->edits)
			if (edit_changes_key(edit) && edit->outcome != OUTCOME_PARKED)
				keys = lappend_int(keys, key_hash(layout, &edit->row));
	return keys;
}
