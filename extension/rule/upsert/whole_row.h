/*
 * whole_row.h
 *		The rule for whole rows: for each key, keep the greatest edit by (version, is a delete,
 *		place, content).
 *
 * Nothing here reads or writes a table.  docs/design.md argues why this is enough.
 */
#ifndef LWW_WHOLE_ROW_H
#define LWW_WHOLE_ROW_H

#include "rule/writer.h"

/*
 * Makes the edit part of the state if it is the greatest so far, and says what became of it.
 * OUTCOME_PARKED says that the horizon hides the answer, unless the edit has been given a fault.
 */
extern Outcome whole_row_fold(const Layout *layout, const Bounds *bounds, KeyState *state,
							  Edit *edit);

#endif
