/*
 * backlog.h
 *		Records that were kept somewhere, and now go through the pipeline again.
 */
#ifndef LWW_BACKLOG_H
#define LWW_BACKLOG_H

#include "map/item.h"

typedef struct Backlog Backlog;

/* For each batch, the pipeline calls these in order.  The last two may be NULL. */
struct Backlog
{
	/*
	 * Returns how many items there are in the next batch, or 0 at the end.  The current memory
	 * context is reset after each batch.
	 */
	int (*next)(Backlog *backlog, BatchItem **items);

	/* Sees the items once they are mapped, and may take edits away before they are written. */
	void (*admit)(Backlog *backlog, BatchItem *items, int count);

	/* Sees them once they are written, before those at fault are parked and all are counted. */
	void (*settle)(Backlog *backlog, BatchItem *items, int count);
};

#endif
