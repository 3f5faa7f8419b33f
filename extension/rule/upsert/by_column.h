/*
 * by_column.h
 *		The rule for partial rows: each column keeps its greatest write above the tombstone.
 *
 * That is the rule of whole_row.h, taken column by column, and for whole rows with distinct
 * versions the two agree.  Nothing here reads or writes a table.
 */
#ifndef LWW_BY_COLUMN_H
#define LWW_BY_COLUMN_H

#include "map/edit.h"
#include "store/bounds.h"

/* A row that is put together from several writes. */
typedef struct PatchedRow
{
	Row *row; /* NULL if there is no write; its version is that of the greatest */

	/* By column: a Row that has the version of its write, or NULL if it has had none. */
	const Row **versions;
} PatchedRow;

/* The values that a key had when its row went to another key, for that one to pick up. */
typedef struct Move
{
	const Row *version;
	PatchedRow values;
} Move;

/* The changes of key that have begun at one key, and have not ended. */
typedef struct Moves
{
	List *outgoing; /* of Move */
	List *awaited;  /* of Row: the versions of the rows that came here without their values */
} Moves;

/* All that is known about one key. */
typedef struct PatchState
{
	PatchedRow patched;
	const Row *tombstone;
	Moves moves;
	bool keeps_tombstone; /* even under a whole row, for the sake of columns that may be added */
	bool changed;
	bool was_emptied; /* at some point there was no row for the table */
} PatchState;

/* With no writes if "row" is NULL, and else with those of that whole row. */
extern PatchedRow patched_create(const Layout *layout, const Row *row);

/* Can it be a row of the table?  Not until every NOT NULL column has a value. */
extern bool patched_is_complete(const Layout *layout, const PatchedRow *patched);

/* Gives the row the latest place at which its version has written, if the table keeps places. */
extern void patched_update_place(const Layout *layout, PatchedRow *patched);

/* As whole_row_fold().  With OUTCOME_PARKED it may set the edit's awaits_old_key. */
extern Outcome by_column_fold(const Layout *layout, const Bounds *bounds, PatchState *state,
							  Edit *edit);

/* The move that happened at this version, or NULL. */
extern Move *moves_find(const Layout *layout, const Moves *moves, const Row *version);

/* Has the move the column's value, and not that of an earlier row with the same key? */
extern bool move_has_value(const Layout *layout, const Moves *moves, const Move *move, int column);

#endif
