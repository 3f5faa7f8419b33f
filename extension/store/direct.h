/*
 * direct.h
 *		The store that probes the key's index and writes as COPY does, with no SQL.
 */
#ifndef LWW_DIRECT_H
#define LWW_DIRECT_H

#include "access/attmap.h"

#include "store/store.h"

extern const StoreKind direct_store;

/*
 * Partitions and tombstone tables are written directly too, through these two.  A direct store
 * fires no triggers and knows no policies, so it suits only a table that has none.  It checks no
 * partition bounds either.
 */
extern bool direct_can_write(Relation table, Oid key_index, StoreUse use);

/* "from_keys" gives, for the table's columns, those of the Keys; or is NULL if they are the same.
 */
extern Store *direct_open(Oid relid, Oid key_index, Keys keys, const AttrMap *from_keys);

#endif
