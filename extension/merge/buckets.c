/*
 * buckets.c
 *		The locks that let only one transaction at a time decide about a key.
 *
 * An insert and a delete of a key that has neither row nor tombstone touch no common tuple, so
 * nothing in PostgreSQL makes one wait for the other: each would miss the other's write, and
 * the row would outlive its delete.  A lock for each key would overflow the lock table, so keys
 * share a fixed set of locks by their hash.
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"

#include "catalog/lock.h"
#include "merge/buckets.h"

/* Equal keys must meet in one bucket, so a column that has no fitting hash adds nothing. */
int
bucket_number(const Layout *layout, const Change *key)
{
	uint32 hash = 0;

	for (const SortColumn *sort = layout->keys; sort < layout->keys + layout->nkeys; sort++)
		if (sort->hash != NULL)
			hash = hash_combine(hash, DatumGetUInt32(FunctionCall1Coll(sort->hash, sort->collation,
																	   key->values[sort->column])));

	/* Mixed again, so that the keys of one hash partition still spread over all buckets. */
	return murmurhash32(hash) % BUCKET_COUNT;
}

BucketSet
bucket_of(const Layout *layout, const Change *change)
{
	if (layout->nkeys == 0)
		return 0;

	/* A key update may go on to records that wait for it, under any key. */
	if (change->is_truncate || change->moves_row || change->old_key != NULL)
		return ALL_BUCKETS;
	return UINT64CONST(1) << bucket_number(layout, change);
}

void
buckets_lock(const Layout *layout, BucketSet buckets)
{
	/* An older snapshot would not show what the last holder committed. */
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a sink can only be written at isolation level READ COMMITTED"),
				errdetail("At a higher level it could miss a delete that has just committed."));

	for (int bucket = 0; bucket < BUCKET_COUNT; bucket++)
		if (buckets & (UINT64CONST(1) << bucket))
			lock_until_commit(LOCK_CLASS_BUCKET, layout->relid, bucket, ExclusiveLock);
}
