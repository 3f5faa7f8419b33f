/*
 * job.c
 *		Which keys are a job's own, and what an error in it is about.
 */
#include "postgres.h"

#include "pipeline/job.h"
#include "store/buckets.h"

bool
job_has_key(const Job *job, const Row *key)
{
	return !job_is_shared(job) ||
		   bucket_number(job->plan->layout, key) % job->plan->sink->workers == job->worker;
}

char *
culprit_describe(Culprit culprit)
{
	const Record *record = culprit.record;

	if (record == NULL || record->topic == NULL)
		return NULL;
	return psprintf("topic \"%s\", partition %d, offset " INT64_FORMAT "%s%s", record->topic,
					record->partition, record->offset, culprit.column != NULL ? ", " : "",
					culprit.column != NULL ? culprit.column : "");
}
