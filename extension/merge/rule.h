/*
 * rule.h
 *		The rule: for each key, keep the greatest record by (version, is a delete, content).
 *
 * Nothing here reads or writes a table.  docs/design.md argues why this is enough.
 */
#ifndef LWW_RULE_H
#define LWW_RULE_H

#include "map/change.h"

/* What is known about one key.  Only a write from outside can give it both. */
typedef struct KeyState
{
	const Change *row;
	const Change *tombstone;
} KeyState;

/* Makes the change part of the state if it is the greatest so far, and says what became of it. */
extern Outcome rule_apply(const Layout *layout, KeyState *state, const Change *incoming);

extern int key_compare(const Layout *layout, const Change *a, const Change *b);
extern bool has_version(const Layout *layout, const Change *change);

#endif
