/*
 * one_key.h
 *		Looks at or removes what one key has, under any rule.
 */
#ifndef LWW_ONE_KEY_H
#define LWW_ONE_KEY_H

#include "rule/plan.h"

/* Has the key a row that is not flagged as deleted? */
extern bool key_has_live_row(const SinkPlan *plan, const Row *key);

/* Has lww.forget blocked the key? */
extern bool key_is_erased(const SinkPlan *plan, const Row *key);

/*
 * Removes the key's row and all that is kept aside for it, and says if there was anything.  With
 * "block" it leaves an erasure, for which the key must have no version.  The caller holds its
 * bucket.
 */
extern bool key_forget(const SinkPlan *plan, const Row *key, bool block);

#endif
