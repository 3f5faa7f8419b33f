/*
 * patches.h
 *		Writes a run by the rule for partial rows.
 */
#ifndef LWW_PATCHES_H
#define LWW_PATCHES_H

#include "rule/runs.h"
#include "rule/upsert/omissions.h"

/* "row" and "aside" are what has just been fetched for the key.  Fails as a RunWriter does. */
extern bool patches_write_run(Writer *writer, const Omissions *omissions, Run run, const Row *row,
							  Aside aside);

/* Does a tombstone stay under a whole row?  It must where a column that is added would be late. */
extern bool patches_keep_tombstones(const SinkPlan *plan);

/* Inserts the rows that wait aside, and have become complete by a change to the table. */
extern void patches_admit(const SinkPlan *plan);

#endif
