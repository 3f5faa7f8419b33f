/*
 * compare.h
 *		Compares a table with the edits that should have made it, for lww.verify.
 */
#ifndef LWW_COMPARE_H
#define LWW_COMPARE_H

#include "rule/rule.h"

/* Edits, rows and tombstones are sorted together by key, on disk if need be. */
extern Comparison *comparison_begin(const SinkPlan *plan);

#endif
