/*
 * lock.h
 *		The extension's own locks.
 *
 * They are heavyweight locks, so they take part in deadlock detection, show in pg_locks and
 * need no preloading.  Each is an advisory lock in a class (objsubid) that SQL's advisory lock
 * functions cannot name, and is held until the transaction ends.
 *
 * The order is: the sink, the target table, the lock on all its buckets, its buckets by number.
 */
#ifndef LWW_LOCK_H
#define LWW_LOCK_H

#include "miscadmin.h"
#include "storage/lock.h"

#include "compat.h"

typedef enum LockClass
{
	LOCK_CLASS_SINK = 0x4C57, /* shared to use a sink, exclusive to change it */
	LOCK_CLASS_BUCKET,        /* see store/buckets.c */
} LockClass;

static inline void
lock_until_commit(LockClass class, uint32 object, uint32 part, LOCKMODE mode)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, object, part, class);
	LockAcquire(&tag, mode, false, false);
}

static inline bool
lock_is_held(LockClass class, uint32 object, uint32 part, LOCKMODE mode)
{
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, object, part, class);
	return LockHeldByMe(&tag, mode, false);
}

#endif
