/*
 * key_change.h
 *		The second half of a change of key, which takes over values from the old key.
 */
#ifndef LWW_KEY_CHANGE_H
#define LWW_KEY_CHANGE_H

#include "rule/rule.h"

/* Writes an upsert that has an old_key. */
extern void key_change_write(const SinkPlan *plan, Bounds *bounds, Edit *edit);

#endif
