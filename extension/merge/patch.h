/*
 * patch.h
 *		The rule for partial records: each column keeps its greatest write above the tombstone.
 *
 * That is the rule of rule.h, taken column by column, and for whole records with distinct
 * versions the two agree.  Nothing here reads or writes a table.
 */
#ifndef LWW_PATCH_H
#define LWW_PATCH_H

#include "merge/rule.h"

/* A row that is put together from several writes. */
typedef struct Merged
{
	Change *row; /* NULL if there is no write; its version is that of the greatest */

	/* By column: a Change that has the version of its write, or NULL if it has had none. */
	const Change **versions;
} Merged;

/* The values that a key had when its row went to another key, for that one to pick up. */
typedef struct Move
{
	const Change *version;
	Merged values;
} Move;

/* The key updates that have begun at one key and not ended. */
typedef struct Moves
{
	List *outgoing; /* of Move */
	List *awaited;  /* of Change: the versions of the rows that came here without their values */
} Moves;

typedef struct PatchState
{
	Merged merged;
	const Change *tombstone;
	Moves moves;
	bool changed;
	bool was_emptied; /* at some point there was no row for the table */
} PatchState;

/* No writes; or those of one whole row. */
extern Merged merged_create(const Layout *layout, const Change *row);

/* Can it be a row of the table?  Not until every NOT NULL column has a value. */
extern bool merged_is_complete(const Layout *layout, const Merged *merged);

/* Did one version write all its columns?  Then the row alone says all that there is to know. */
extern bool merged_is_whole(const Layout *layout, const Merged *merged);

/* As rule_apply.  With OUTCOME_PARKED it may set the change's awaits_values. */
extern Outcome patch_apply(const Layout *layout, const Bounds *bounds, PatchState *state,
						   Change *incoming);

/* The move that happened at the change's version, or NULL. */
extern Move *patch_find_move(const Layout *layout, const Moves *moves, const Change *change);

/* Has the move the column's value, and not that of an earlier row with the same key? */
extern bool move_has_value(const Layout *layout, const Moves *moves, const Move *move, int column);

#endif
