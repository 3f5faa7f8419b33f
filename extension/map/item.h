/*
 * item.h
 *		One record on its way through the pipeline, with its edits and what has become of them.
 */
#ifndef LWW_ITEM_H
#define LWW_ITEM_H

#include "decode/record.h"
#include "map/edit.h"

typedef struct BatchItem
{
	const Record *record;    /* NULL for a row of lww.backfill, which comes as an edit */
	Edit *edits;             /* NULL if the record gives none */
	const Fault *fault;      /* if the record as a whole could not be mapped or written */
	int64 parked_id;         /* if it has been taken from lww.parked, and else 0 */
	const Fault *parked_tie; /* why it was parked, if that was for a tie */
	bool is_uncounted;       /* it is counted elsewhere, as by the worker that has its key */
} BatchItem;

/* The record could not be applied, and none of its edits has been. */
extern void item_set_fault(BatchItem *item, const Fault *fault);

/* Why the record must be parked, or NULL. */
extern const Fault *item_fault(const BatchItem *item);

/* The first of its edits that is in a tie which nothing settles, or NULL. */
extern const Edit *item_tied_edit(const BatchItem *item);

/*
 * A record has one outcome, however many edits it has.  It is parked if any of them is.  Otherwise
 * it has the outcome of the first that changed something, or else that of its first.
 */
extern Outcome item_outcome(const BatchItem *item);

#endif
