/*
 * whole_row.h
 *		The rule for whole rows: for each key, keep the greatest edit by (version, is a delete,
 *		content).
 *
 * Nothing here reads or writes a table.  docs/design.md argues why this is enough.
 */
#ifndef LWW_WHOLE_ROW_H
#define LWW_WHOLE_ROW_H

#include "rule/writer.h"

/*
 * Makes the edit part of the state if it is the greatest so far, and says what became of it.
 * OUTCOME_PARKED says that the horizon hides the answer.
 */
extern Outcome whole_row_fold(const Layout *layout, const Bounds *bounds, KeyState *state,
							  const Edit *edit);

#endif
