/*
 * merge.h
 *		Applies Changes to a table by the rule.  It knows no formats and no brokers.
 */
#ifndef LWW_MERGE_H
#define LWW_MERGE_H

#include "map/expression.h"
#include "merge/rule.h"

typedef struct Merger Merger;

/* Chooses how to write the table.  Lives in the current memory context. */
extern Merger *merger_create(Relation table, const Layout *layout, Expression **combines);

/* If so, no other row can be in the way of a change. */
extern bool merger_is_direct(const Merger *merger);

/*
 * Gives the table that the changes would give one by one, and sets the outcome of each.  The
 * caller holds their buckets.  Any one of them can raise an error; the caller then rolls back,
 * and drops the bounds, which they may have changed.
 */
extern void merge_changes(const Merger *merger, Bounds *bounds, Change **changes, int count);

/*
 * Raises at the first whole row, from *current on, that the table is likely to refuse, and leaves
 * *current there.  It writes nothing, and finds nothing in a table that statements write.
 */
extern void merge_screen(const Merger *merger, Change **changes, int count, int *current);

/* Deletes all writes at or below the version, and returns how many rows left the table. */
extern uint64 merge_clear_through(const Merger *merger, Bounds *bounds, const Change *version);

/* How far a key's sequence has come, and its queue, or 0.  The caller holds the key's bucket. */
typedef struct Progress
{
	int64 position;
	int64 queue;
} Progress;

extern Progress merge_read_progress(const Merger *merger, const Change *key);
extern void merge_set_queue(const Merger *merger, const Change *key, int64 queue);

/* Has the key a row that is not marked as deleted? */
extern bool merge_has_row(const Merger *merger, const Change *key);

/* Removes the key's row and tombstone, and says if it had either.  "block" leaves an erasure. */
extern bool merge_forget(const Merger *merger, Change *key, bool block);

#endif
