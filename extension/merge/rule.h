/*
 * rule.h
 *		The rule: for each key, keep the greatest record by (version, is a delete, content).
 *
 * Nothing here reads or writes a table.  docs/design.md argues why this is enough.
 */
#ifndef LWW_RULE_H
#define LWW_RULE_H

#include "map/change.h"

/* What is known about one key.  It has both after a soft delete, or a write from outside. */
typedef struct KeyState
{
	const Change *row;
	const Change *tombstone;
} KeyState;

/* What is known about all keys.  The first two are versions, or NULL. */
typedef struct Bounds
{
	const Change *floor;   /* nothing at or below it counts */
	const Change *horizon; /* tombstones at or below it may have been purged */
	bool any_partial;      /* some key has, or once had, more in its memo than a tombstone */
	bool expects_new_keys; /* only a guess: see run.c */
} Bounds;

/*
 * Makes the change part of the state if it is the greatest so far, and says what became of it.
 * OUTCOME_PARKED says that the horizon hides the answer.
 */
extern Outcome rule_apply(const Layout *layout, const Bounds *bounds, KeyState *state,
						  const Change *incoming);

extern int key_compare(const Layout *layout, const Change *a, const Change *b);
extern int version_compare(const Layout *layout, const Change *incoming, const Change *stored);
extern int column_compare(const Layout *layout, int column, const Change *a, const Change *b);
extern bool is_at_or_below(const Layout *layout, const Change *incoming, const Change *bound);
extern bool has_version(const Layout *layout, const Change *change);

/* A tombstone without a version is above all versions. */
#define is_erasure(layout, change) ((change)->is_delete && !has_version(layout, change))

#endif
