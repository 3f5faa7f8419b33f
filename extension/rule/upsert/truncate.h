/*
 * truncate.h
 *		Deletes all that was written at or below a version, whatever its key.
 */
#ifndef LWW_TRUNCATE_H
#define LWW_TRUNCATE_H

#include "rule/rule.h"

/* As a Rule's "clear_through". */
extern uint64 truncate_clear_through(const SinkPlan *plan, Bounds *bounds, const Row *version);

/* As a Rule's "clear_missed". */
extern void truncate_clear_missed(const SinkPlan *plan);

/* Writes a source's truncate, which also raises the floor so that what it deleted stays out. */
extern void truncate_write(const SinkPlan *plan, Bounds *bounds, Edit *truncate);

#endif
