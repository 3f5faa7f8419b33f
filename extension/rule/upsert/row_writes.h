/*
 * row_writes.h
 *		Takes a stored row apart into the writes that it shows.
 */
#ifndef LWW_ROW_WRITES_H
#define LWW_ROW_WRITES_H

#include "rule/plan.h"

/* As a Rule's "split_row". */
extern Edit *row_writes(const SinkPlan *plan, Row *row);

#endif
