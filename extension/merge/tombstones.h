/*
 * tombstones.h
 *		Reads and writes a target's tombstone table.  catalog/target.c makes it.
 */
#ifndef LWW_TOMBSTONES_H
#define LWW_TOMBSTONES_H

#include "utils/snapshot.h"

#include "merge/store.h"

/* What that table holds for a key.  With none of the three, it holds nothing. */
typedef struct Memo
{
	const Change *key;
	const Change *tombstone;
	TimestampTz deleted_at;
	Jsonb *partial; /* see patch_memo.c; in a sequence, run_sequence.c */
	Jsonb *moved;
} Memo;

static inline bool
memo_is_empty(Memo memo)
{
	return memo.tombstone == NULL && memo.partial == NULL && memo.moved == NULL;
}

/* A new tombstone is dated now. */
extern void memo_set_tombstone(Memo *memo, const Change *tombstone);

typedef struct Tombstones Tombstones;

/* The caller holds the buckets of all the keys that it will use. */
extern Tombstones *tombstones_open(const Layout *layout);
extern void tombstones_refresh(Tombstones *tombstones);
extern void tombstones_close(Tombstones *tombstones);

/* Good until the next fetch. */
extern Memo tombstones_fetch(Tombstones *tombstones, const Change *key);

/* Replaces what was last fetched. */
extern void tombstones_replace(Tombstones *tombstones, const Memo *memo);

/* Returns whether to keep the memo.  Only a holder of all the buckets may say no. */
typedef bool (*MemoVisitor)(const Layout *layout, const Memo *memo, void *arg);

/* Visits all that the snapshot sees, each in a memory context that is then reset. */
extern void tombstones_scan(const Layout *layout, Snapshot snapshot, MemoVisitor visit, void *arg);

#endif
