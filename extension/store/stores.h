/*
 * stores.h
 *		Chooses the store by which a table is written.
 */
#ifndef LWW_STORES_H
#define LWW_STORES_H

#include "store/store.h"

/* Lives in the current memory context, and holds until the table is altered. */
extern StorePlan *store_choose(Relation table, const Layout *layout, StoreUse use);

#endif
