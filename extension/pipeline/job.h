/*
 * job.h
 *		What a caller asks of the pipeline, and what it gets back.
 */
#ifndef LWW_JOB_H
#define LWW_JOB_H

#include "pipeline/streak.h"
#include "rule/plan.h"

/* What an error that the pipeline has raised is about, as far as that is known. */
typedef struct Culprit
{
	const Record *record; /* or NULL */
	const char *column;   /* as mapping_culprit() gives it, or NULL */
} Culprit;

#define NO_CULPRIT ((Culprit){0})

/* Its place in its topic and its column, for a message; or NULL if the place is not known. */
extern char *culprit_describe(Culprit culprit);

/* Only the plan is required.  One job can take any number of batches, in the caller's transaction.
 */
typedef struct Job
{
	SinkPlan *plan;
	bool raises_if_bad; /* a bad record is an error, and is not parked */
	bool ignores_horizon;
	bool only_looks; /* a record that would stop the sink gets that as its fault */

	/* If the sink's workers share its keys out: which of them this is.  The others' keys are
	 * skipped. */
	bool shares_keys;
	int worker;

	Streak *streak; /* lets a long streak of new keys be inserted without probes */
	Culprit
		*culprit; /* is filled in before an error is raised, in the then current memory context */

	Counts counts;
	bool has_parked_bad;
} Job;

/* Each worker has its own buckets, so that none waits for another's. */
extern bool job_has_key(const Job *job, const Row *key);

#define job_is_shared(job) ((job)->shares_keys && (job)->plan->sink->workers > 1)

#endif
