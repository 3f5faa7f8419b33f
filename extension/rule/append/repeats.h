/*
 * repeats.h
 *		Tells an event that is sent again from another that has its id.
 */
#ifndef LWW_REPEATS_H
#define LWW_REPEATS_H

#include "rule/plan.h"

typedef struct Repeats Repeats;

/* Around the writing of so many edits, in the subtransaction that inserts their rows. */
extern Repeats *repeats_begin(const SinkPlan *plan, int count);
extern void repeats_end(Repeats *repeats);

/* These make the edit a duplicate, or park it.  The first with its id has a row, or is to get one.
 */
extern void repeats_judge_by_row(Repeats *repeats, Edit *edit, const Row *stored);
extern void repeats_judge_by_edit(Repeats *repeats, Edit *edit, const Edit *first);

/* Can a trigger change a row on its way in?  Then each new row must be shown here with its edit. */
extern bool repeats_fear_triggers(const Repeats *repeats);
extern void repeats_learn_from_row(Repeats *repeats, const Edit *edit, const Row *stored);

#endif
