/*
 * upserts.h
 *		Writes upserts and deletes: by the rule for whole rows, wherever that will do.
 */
#ifndef LWW_UPSERTS_H
#define LWW_UPSERTS_H

#include "rule/runs.h"

/* As a Rule's "write", for edits that are each about one key. */
extern void upserts_write(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count,
						  bool expects_new_keys);

#endif
