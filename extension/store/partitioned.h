/*
 * partitioned.h
 *		The store that writes a partitioned table through a direct store for each partition.
 */
#ifndef LWW_PARTITIONED_H
#define LWW_PARTITIONED_H

#include "store/store.h"

extern const StoreKind partitioned_store;

#endif
