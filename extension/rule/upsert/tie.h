/*
 * tie.h
 *		Settles a tie: two records of one key, with one version and other content.
 *
 * Their places decide where they can.  Where they cannot, the winner is fixed all the same, and the
 * edit gets a "tie" by which its record is parked too.  Nothing here reads or writes a table.
 */
#ifndef LWW_TIE_H
#define LWW_TIE_H

#include "map/edit.h"

/* What is in dispute: the columns of a whole row, or one column of a patched row. */
typedef struct Disputed
{
	const int *columns;
	int count;
	const Row *values; /* as they are stored */
	const Row *write;  /* has the version and the place at which they were written */
} Disputed;

typedef struct Verdict
{
	Outcome outcome; /* OUTCOME_DUPLICATE, OUTCOME_TIE_WON or OUTCOME_TIE_LOST */
	/*
	 * The stored write if nothing changes.  Otherwise the edit's row; or, if that has lost, the
	 * stored write.  Either may be at another place.
	 */
	const Row *write;
} Verdict;

/* Each of these is for an edit that has just the stored version, and may set its "tie". */

extern Verdict tie_between_upserts(const Layout *layout, Edit *upsert, Disputed stored);

/* A delete wins its tie.  This returns the tombstone that it leaves. */
extern const Row *tie_of_delete(const Layout *layout, Edit *delete, const Row *row);
extern void tie_with_tombstone(const Layout *layout, Edit *upsert, const Row *tombstone);

/* As a Rule's. */
extern bool settles_tie(const Layout *layout, const Edit *later, const Edit *tied, int sqlstate);

/*
 * For a table whose version is the offset, which orders nothing across partitions.  If the key's
 * stored row or tombstone is of another partition, this gives the edit its fault.  Either may be
 * NULL.
 */
extern bool strays_from_partition(const Layout *layout, Edit *edit, const Row *row,
								  const Row *tombstone);

#endif
