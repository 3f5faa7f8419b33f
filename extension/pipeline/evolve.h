/*
 * evolve.h
 *		Acts on the new fields that the mapping has met, as on_new_field says.
 */
#ifndef LWW_EVOLVE_H
#define LWW_EVOLVE_H

#include "rule/plan.h"

/* Returns whether it has added columns.  Then the plan is new, and records must be mapped again. */
extern bool evolve_table(SinkPlan *plan);

#endif
