/*
 * aside.h
 *		What is kept aside for a key, because its row cannot hold it.
 *
 * That is one row of the target's tombstone table, which catalog/tombstone_table.c makes.
 */
#ifndef LWW_ASIDE_H
#define LWW_ASIDE_H

#include "utils/snapshot.h"

#include "store/store.h"

/* With no tombstone, no "partial" and no "moved", the key has no row in that table. */
typedef struct Aside
{
	const Row *key;
	const Row *tombstone;
	TimestampTz deleted_at;

	/* Only the table's rule knows what these hold. */
	Jsonb *partial;
	Jsonb *moved;
} Aside;

static inline bool
aside_is_empty(Aside aside)
{
	return aside.tombstone == NULL && aside.partial == NULL && aside.moved == NULL;
}

/* A new tombstone is dated now. */
extern void aside_set_tombstone(Aside *aside, const Row *tombstone);

typedef struct AsideTable AsideTable;

/* As for a Store.  The caller holds the buckets of the keys. */
extern AsideTable *aside_open(const Layout *layout, Keys keys);
extern void aside_refresh(AsideTable *table);
extern void aside_close(AsideTable *table);

/* The key is given by its index in the Keys.  The result is good until the next fetch. */
extern Aside aside_fetch(AsideTable *table, int key);

/* Replaces what was last fetched. */
extern void aside_replace(AsideTable *table, const Aside *aside);

/* Returns whether to keep it.  Only a holder of all the buckets may say no. */
typedef bool (*AsideVisitor)(const Layout *layout, const Aside *aside, void *arg);

/* Visits all that the snapshot sees, each in a memory context that is then reset. */
extern void aside_scan(const Layout *layout, Snapshot snapshot, AsideVisitor visit, void *arg);

#endif
