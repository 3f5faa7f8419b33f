/*
 * key_changes.h
 *		Matches the records that wait for half of a change of key with the records that bring it.
 */
#ifndef LWW_KEY_CHANGES_H
#define LWW_KEY_CHANGES_H

#include "map/item.h"

/* Both give keys by their hashes, as ints.  Keys that only share a hash cost a needless retry. */

/* The keys at which a change could let the item land; NIL if it waits for none. */
extern List *keys_awaited_by(const Layout *layout, const BatchItem *item);

/* Adds to the list the keys at which these items have written half of a change of key. */
extern List *keys_changed_by(const Layout *layout, const BatchItem *items, int count, List *keys);

#endif
