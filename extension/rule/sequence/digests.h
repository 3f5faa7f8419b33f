/*
 * digests.h
 *		Remembers what each applied delta held, to tell a repeat from another with its number.
 *
 * The digests belong to the table.  The key's bucket guards those of a key.
 */
#ifndef LWW_DIGESTS_H
#define LWW_DIGESTS_H

#include "rule/plan.h"

/*
 * Takes edits that have their outcomes.  Remembers those that have been applied, and parks each
 * duplicate that is known to differ from the delta that was.
 */
extern void digests_settle(const SinkPlan *plan, Edit **edits, int count);

/* Have these two deltas the same content? */
extern bool digests_agree(const SinkPlan *plan, const Edit *a, const Edit *b);

/* Returns whether the key had any. */
extern bool digests_forget(const SinkPlan *plan, const Row *key);

/* Removes the chunks that were last written that long ago, and returns how many. */
extern int64 digests_purge(const SinkPlan *plan, Datum older_than);

#endif
