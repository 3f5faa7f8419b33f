/*
 * omissions.h
 *		Tells whether a stored value is a record's, or came from a default that is not constant.
 *
 * If a key's greatest record leaves such a column out, the row must show a value of the default's
 * making.  One that it has already is kept, so that a creation time lasts.  One that an older
 * record gave it is replaced, since in another order the row would never have had that.
 */
#ifndef LWW_OMISSIONS_H
#define LWW_OMISSIONS_H

#include "rule/plan.h"
#include "store/aside.h"

typedef struct Omissions
{
	const Layout *layout;
	List *columns;  /* those with such a default */
	bool *is_usual; /* by column: it is omitted in a row for which nothing else is noted */
} Omissions;

/* The edits are about to be written, and settle what is usual if no record has yet. */
extern Omissions omissions_load(const SinkPlan *plan, Edit **edits, int count);

/* Can the row be stored without a note? */
extern bool omissions_are_usual(const Omissions *omissions, const Row *row);

/* Sets "omitted" in a row that has been fetched, and takes its note out of "partial". */
extern void omissions_take_note(const Omissions *omissions, Row *stored, Aside *aside);

/* Adds the note to "partial", if the table's row needs one.  "row" is NULL if there is none. */
extern void omissions_put_note(const Omissions *omissions, const Row *row, Aside *aside);

#endif
