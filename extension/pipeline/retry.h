/*
 * retry.h
 *		Parked records as a Backlog, so that they can go through the pipeline again.
 */
#ifndef LWW_RETRY_H
#define LWW_RETRY_H

#include "catalog/parked.h"
#include "rule/backlog.h"
#include "rule/plan.h"

typedef struct Retry
{
	Backlog backlog;
	const SinkPlan *plan;
	ParkedScan scan;

	/* The caller may set these. */
	FmgrInfo *rewrite; /* from lww.record to lww.record, or NULL */
	int only_first;    /* if not 0, it ends after one batch of at most so many */

	/* private */
	bool has_begun;
	List *taken_rows; /* of Parked: the last items of the batch in hand */
} Retry;

/* Takes all the table's buckets.  The scan need not have its sink set. */
extern Retry retry_begin(const SinkPlan *plan, ParkedScan scan);

#endif
