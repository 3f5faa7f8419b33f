/*
 * partitioned.h
 *		The store that writes a partitioned table through a direct store for each partition.
 */
#ifndef LWW_PARTITIONED_H
#define LWW_PARTITIONED_H

#include "store/store.h"

extern const StoreKind partitioned_store;

/* Raises as an insert would, if the table is partitioned and has no partition for the key. */
extern void partitioned_check_key(const Layout *layout, const Row *key);

#endif
