/*
 * writer.h
 *		What all rules need in order to write: the tables, open for a batch of keys.
 *
 * A rule reads what is stored for a key once, folds the key's edits into that in memory, and has
 * the writer turn what is stored into the result.
 */
#ifndef LWW_WRITER_H
#define LWW_WRITER_H

#include "nodes/execnodes.h"

#include "rule/plan.h"
#include "store/aside.h"
#include "store/bounds.h"

/* What a key has.  It has both after a soft delete, or after a write from outside the sink. */
typedef struct KeyState
{
	const Row *row;
	const Row *tombstone;
} KeyState;

typedef struct Writer
{
	const SinkPlan *plan;
	const Layout *layout;
	Bounds *bounds;
	Store *table;
	AsideTable *aside; /* NULL if the table has no tombstones */
	Cascade *cascade;  /* NULL if no foreign key acts on its writes */

	/* Its per-tuple memory is current while the writer is open, and is reset for each key. */
	ExprContext *expressions;
	MemoryContext outer_context;
	ExprState **fills; /* by column: the default, where it is not a constant */
	Row *stored;       /* room for the row that has been read */
	Row *completed;    /* and for the one that is to be written */
} Writer;

/* The keys are those of the edits, in that order.  The caller holds their buckets. */
extern Writer *writer_open(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count);

/* For one key, whose index is then 0. */
extern Writer *writer_open_key(const SinkPlan *plan, Bounds *bounds, const Row *key);
extern void writer_close(Writer *writer);

/* Frees what was allocated for the last key. */
extern void writer_next_key(Writer *writer);

/* The key's row, or NULL.  It is good until the next fetch. */
extern const Row *writer_fetch_row(Writer *writer, int key);

/*
 * Must what is kept aside for a key be fetched, now that its row has been?  "more" says that the
 * edits have a reason of their own, as a delete has.
 */
extern bool writer_needs_aside(const Writer *writer, const Row *row, bool more);

/* A row that a later edit replaces is never written, but the table must still accept it. */
extern void writer_check_row(Writer *writer, const KeyState *state, const Row *lasting);

/*
 * Turns the stored row into the wanted one.  "lasting" is the stored row, or NULL if a delete ended
 * it on the way.  Fails if someone else has changed the row since it was fetched.
 */
extern bool writer_write_row(Writer *writer, const KeyState *stored, const Row *lasting,
							 const KeyState *wanted);

/* Replaces the tombstone in what has last been fetched from the tombstone table. */
extern void writer_write_tombstone(Writer *writer, Aside *aside, const Row *tombstone);

/* Replaces all of that.  The writer must have bounds. */
extern void writer_write_aside(Writer *writer, const Aside *aside);

#endif
