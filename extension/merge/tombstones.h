/*
 * tombstones.h
 *		Reads and writes a target's tombstones.  catalog/target.c makes their table.
 */
#ifndef LWW_TOMBSTONES_H
#define LWW_TOMBSTONES_H

#include "utils/snapshot.h"

#include "map/change.h"
#include "merge/store.h"

typedef struct Tombstones Tombstones;

/* The caller holds the buckets of all the keys that it will use. */
extern Tombstones *tombstones_open(const Layout *layout);
extern void tombstones_refresh(Tombstones *tombstones);
extern void tombstones_close(Tombstones *tombstones);

/* The key's tombstone or NULL, good until the next fetch. */
extern const Change *tombstones_fetch(Tombstones *tombstones, const Change *key);

/* Replaces what was last fetched with this delete, or with nothing. */
extern void tombstones_replace(Tombstones *tombstones, const Change *delete);

/* Returns whether to keep the tombstone.  Only a holder of all the buckets may say no. */
typedef bool (*TombstoneVisitor)(const Layout *layout, const Change *tombstone,
								 TimestampTz deleted_at, void *arg);

/* Visits all that the snapshot sees, each in a memory context that is then reset. */
extern void tombstones_scan(const Layout *layout, Snapshot snapshot, TombstoneVisitor visit,
							void *arg);

#endif
