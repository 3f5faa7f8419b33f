/*
 * change.h
 *		What the mapping hands to the merge: a row to keep, or a key to delete.
 */
#ifndef LWW_CHANGE_H
#define LWW_CHANGE_H

#include "catalog/layout.h"
#include "decode/record.h"

/* What became of a record.  Each is counted under its name in lww.status. */
typedef enum Outcome
{
	OUTCOME_INSERTED,
	OUTCOME_UPDATED,
	OUTCOME_DELETED,
	OUTCOME_TRUNCATED,
	OUTCOME_TOMBSTONED,
	OUTCOME_STALE,
	OUTCOME_DUPLICATE,
	OUTCOME_TIE_WON,
	OUTCOME_TIE_LOST,
	OUTCOME_BUFFERED,
	OUTCOME_PARKED,
	OUTCOME_SKIPPED,
	OUTCOME_COUNT
} Outcome;

/* Stored rows and tombstones take this form too, so that one order compares them all. */
typedef struct Change
{
	bool is_delete;   /* then only the key and the version are set */
	bool overwrites;  /* see Record */
	bool is_truncate; /* a delete of every key; then only the version is set */
	bool is_partial;  /* some column is unwritten */
	TimestampTz source_time;

	/* The two halves of a key update. */
	bool moves_row;
	const struct Change *old_key;

	/* In a sequence: it is out of its key's queue, and comes right after this number. */
	bool is_released;
	int64 follows;

	/* Set by the merge. */
	Outcome outcome;
	bool awaits_values; /* from the old key */

	/* By column of the Layout. */
	Datum *values;
	bool *nulls;
	bool *omitted;   /* the record left it out, and its default is not a constant */
	bool *unwritten; /* the record leaves it as it is; follows "omitted" in memory */
} Change;

/* All of its columns are null. */
extern Change *change_create(const Layout *layout);

/* These copy the values, whole, into the current memory context. */
extern Change *change_copy(const Layout *layout, const Change *change);
extern void change_set_copy(const Layout *layout, Change *change, int column, NullableDatum datum);

/* Makes it a column that no record has written, which shows its default. */
extern void change_set_unwritten(const Layout *layout, Change *change, int column);

/* The version, in mode "sequence". */
extern int64 change_sequence(const Layout *layout, const Change *change);

static inline void
change_set(Change *change, int column, NullableDatum datum)
{
	change->values[column] = datum.value;
	change->nulls[column] = datum.isnull;
}

#endif
