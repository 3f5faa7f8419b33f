/*
 * batch.h
 *		Records that go through the stages together, and the errors that they meet there.
 *
 * There is no subtransaction for each record.  A stage runs in one for as long as all goes well,
 * and then has to find out which record an error was about.
 */
#ifndef LWW_BATCH_H
#define LWW_BATCH_H

#include "map/item.h"
#include "pipeline/job.h"

typedef struct Batch
{
	Job *job;
	BatchItem *items;
	int count;
	bool may_have_ties; /* parked ones, of its table */

	/* What an error would be about now. */
	bool is_mapping;
	BatchItem *current; /* NULL if that is not known */
} Batch;

/*
 * Runs a step in a subtransaction.  Returns NULL if it succeeds, and its error if that is the fault
 * of some record.  Any other error is raised.
 */
extern ErrorData *batch_attempt(Batch *batch, void (*step)(void *), void *arg);

/* Lays such an error on the current item, or raises it if the job asks for that. */
extern void batch_blame_current(Batch *batch, ErrorData *error);

/* Raises if the job asks for that, and an item has been found bad with no error to show for it. */
extern void batch_raise_if_bad(Batch *batch);

#endif
