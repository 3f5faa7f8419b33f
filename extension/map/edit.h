/*
 * edit.h
 *		What a record asks of one key.  The mapping makes edits, and a rule carries them out.
 */
#ifndef LWW_EDIT_H
#define LWW_EDIT_H

#include "datatype/timestamp.h"

#include "envelope/envelope.h"
#include "fault.h"
#include "map/row.h"

/* What became of an edit, or of a record.  Each is counted under its name in lww.status. */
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

typedef struct Edit
{
	/* A delete sets only the key and the version, and a truncate only the version. */
	Row row;
	Action action;   /* never ACTION_SKIP */
	bool is_partial; /* some column is unwritten */
	bool overwrites; /* its record is being replayed to repair rows, and so wins a tie */

	uint32 value_hash; /* of its record's bytes; only for a delta */

	/* A change of key is two edits: a delete that gives up its row, and an upsert that takes it. */
	bool gives_up_row;
	const Row *old_key;

	TimestampTz source_time; /* when the source database made the change, or DT_NOBEGIN */
	struct Edit *next;       /* of the same record */

	/* If the rule has kept the record aside and now let it go: what it knows about its turn. */
	const void *turn;

	/* The rule sets these. */
	Outcome outcome;
	bool awaits_old_key; /* it is parked until the old key has given up its row */
	const Fault *fault;  /* why, if the outcome is OUTCOME_PARKED */
	const Fault *tie;    /* why its record is parked although it has another outcome, or NULL */
} Edit;

/* All of its columns are null. */
extern Edit *edit_create(const Layout *layout, Action action);

/* Copies what it asks for, with its values, but not what became of it. */
extern Edit *edit_copy(const Layout *layout, const Edit *edit);

#define edit_deletes(edit) ((edit)->action != ACTION_UPSERT)
#define edit_changes_key(edit) ((edit)->gives_up_row || (edit)->old_key != NULL)

#define for_each_edit(edit, first)                                                                 \
	for (Edit * (edit) = (first); (edit) != NULL; (edit) = (edit)->next)

#endif
