/*
 * buckets.c
 *		The locks that let only one transaction at a time decide about a key.
 *
 * An insert and a delete of a key that has neither row nor tombstone touch no common tuple, so
 * nothing in PostgreSQL makes one wait for the other: each would miss the other's write, and
 * the row would outlive its delete.  A lock for each key would overflow the lock table, so keys
 * share a fixed set of locks by their hash.
 *
 * A large batch needs all of those, and a transaction may write many tables.  So one more lock
 * stands for all of a table's buckets.  Whoever takes single buckets first takes that one in share
 * mode.
 */
#include "postgres.h"

#include "access/xact.h"
#include "common/hashfn.h"

#include "catalog/lock.h"
#include "store/buckets.h"

/* The number of the lock that stands for all buckets. */
#define WHOLE_TABLE BUCKET_COUNT

/* The hash is mixed again, so that the keys of one hash partition still spread over all buckets. */
int
bucket_number(const Layout *layout, const Row *key)
{
	return murmurhash32(key_hash(layout, key)) % BUCKET_COUNT;
}

BucketSet
buckets_for_edit(const Layout *layout, const Edit *edit)
{
	if (layout->nkeys == 0)
		return 0;

	/* A change of key may wake records that wait for it, and those can have any key. */
	if (edit->action == ACTION_TRUNCATE || edit_changes_key(edit))
		return ALL_BUCKETS;
	return UINT64CONST(1) << bucket_number(layout, &edit->row);
}

void
buckets_lock(const Layout *layout, BucketSet buckets)
{
	/* An older snapshot would not show what the last holder committed. */
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a sink can only be written at isolation level READ COMMITTED"),
				errdetail("At a higher level it could miss a delete that has just committed."));

	if (buckets == 0 || lock_is_held(LOCK_CLASS_BUCKET, layout->relid, WHOLE_TABLE, ExclusiveLock))
		return;

	/* A share lock is not upgraded: that would deadlock with anyone who waits for one of our
	 * buckets. */
	if (buckets == ALL_BUCKETS &&
		!lock_is_held(LOCK_CLASS_BUCKET, layout->relid, WHOLE_TABLE, ShareLock))
	{
		lock_until_commit(LOCK_CLASS_BUCKET, layout->relid, WHOLE_TABLE, ExclusiveLock);
		return;
	}
	lock_until_commit(LOCK_CLASS_BUCKET, layout->relid, WHOLE_TABLE, ShareLock);
	for (int bucket = 0; bucket < BUCKET_COUNT; bucket++)
		if (buckets & (UINT64CONST(1) << bucket))
			lock_until_commit(LOCK_CLASS_BUCKET, layout->relid, bucket, ExclusiveLock);
}
