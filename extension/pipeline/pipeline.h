/*
 * pipeline.h
 *		Takes records from their bytes to the table, in the caller's transaction.
 */
#ifndef LWW_PIPELINE_H
#define LWW_PIPELINE_H

#include "pipeline/job.h"
#include "pipeline/plan_cache.h"
#include "rule/backlog.h"

/*
 * Each of these adds to the job's counts, and each but the last writes.  The items that they return
 * are in the order of what was given, and say what has become of it.
 */

/* Records that have just come.  Those at fault are parked, as on_error and max_parked say. */
extern BatchItem *pipeline_apply(Job *job, const Record *records, int count);

/* Edits that come from no record.  Those at fault are the caller's to report. */
extern BatchItem *pipeline_apply_edits(Job *job, Edit **edits, int count);

/* All the records of a backlog, a batch at a time.  The backlog may be NULL. */
extern void pipeline_drain(Job *job, Backlog *backlog);

/* Only the first stage, to see what the records would ask for. */
extern BatchItem *pipeline_map(Job *job, const Record *records, int count);

#endif
