/*
 * rule.h
 *		Who wins: what a mode asks of its table, and how it folds the edits of a key.
 *
 * Each mode is a Rule, in a folder of its own and with a line in rules.c.  All sinks of a table
 * have the same one.  No other code asks which rule it has; it asks the Rule for what it needs to
 * know.
 */
#ifndef LWW_RULE_H
#define LWW_RULE_H

#include "catalog/setting.h"
#include "rule/backlog.h"
#include "rule/plan.h"
#include "store/bounds.h"

/* The commands that do not make sense in every mode. */
typedef enum Command
{
	COMMAND_BACKFILL = 0x01,
	COMMAND_FORGET = 0x02,    /* needs "write" to keep out a key that has an erasure */
	COMMAND_OVERWRITE = 0x04, /* lww.seek with overwrite => true */
	COMMAND_PURGE = 0x08,
	COMMAND_SET_FLOOR = 0x10, /* needs "clear_through" */
	COMMAND_VERIFY = 0x20,    /* needs "begin_comparison" */
} Command;

/* Compares a table with the edits that should have made it, writing nothing. */
typedef struct Comparison Comparison;

typedef void (*ProblemReporter)(const Layout *layout, const Row *key, const char *problem,
								void *arg);

struct Comparison
{
	/* The layout is that of the edit's own sink, which may be any of the table's. */
	void (*add)(Comparison *comparison, const Layout *layout, const Edit *edit);

	/* Reads the table as the active snapshot sees it, and reports each key that is wrong. */
	void (*finish)(Comparison *comparison, ProblemReporter report, void *arg);
};

/* Only "name", "upsert_name" and "write" are required. */
typedef struct Rule
{
	const char *name;
	const char *upsert_name; /* what lww.preview calls an upsert */

	/* What it asks of the table and of the sink's settings. */
	bool has_versions;                /* and so a key and tombstones; else it may have no key */
	bool versions_can_be_global;      /* they may compare across keys, as positions and times do */
	bool merges_columns;              /* a row can be put together from several sinks' writes */
	const SettingCheck *checks;       /* for a sink in this mode */
	const SettingCheck *other_checks; /* for a sink in any other, which must not use our settings */
	const struct Rule *alternative;   /* stores the same, so that lww.alter_sink can change to it */
	int commands;                     /* a set of Commands */
	MappingNeeds mapping;             /* its "arg" will be the SinkPlan */
	StoreUse store_use;

	/* Raises if the table, which the plan has so far, does not suit it. */
	void (*check_table)(const Layout *layout);

	/*
	 * Gives the table that the edits would give one by one, and sets the outcome of each.  The
	 * caller holds their buckets.  Any edit can raise an error; the caller then rolls back, and
	 * drops the bounds, which may have changed.  With "expects_new_keys" it may insert without a
	 * probe, and leave it to the key's index to raise if a key has a row.
	 */
	void (*write)(const SinkPlan *plan, Bounds *bounds, Edit **edits, int count,
				  bool expects_new_keys);

	/*
	 * Is a parked tie, of that SQLSTATE, over now that a later edit of its key, or a truncate, has
	 * been written?  A rule that has this also settles ties by their places.
	 */
	bool (*settles_tie)(const Layout *layout, const Edit *later, const Edit *tied, int sqlstate);

	/* Is each upsert a whole row of the table, so that its constraints can be tried alone? */
	bool (*writes_whole_rows)(const SinkPlan *plan);

	/* Deletes all writes at or below the version, and returns how many rows left the table. */
	uint64 (*clear_through)(const SinkPlan *plan, Bounds *bounds, const Row *version);

	Comparison *(*begin_comparison)(const SinkPlan *plan);

	/*
	 * The chain of upserts that would put back a stored row, which is locked.  Without it, that is
	 * the row as it is.  The plan has only its sink and its layout.
	 */
	Edit *(*split_row)(const SinkPlan *plan, Row *row);

	/* Inserts the rows that wait aside, and need not since the table has changed.  Takes its locks.
	 */
	void (*admit_rows)(const SinkPlan *plan);

	/* Clears the columns that a delete has missed, since their row was away.  Takes its locks. */
	void (*clear_missed)(const SinkPlan *plan);

	/*
	 * The rest is for a rule that keeps records aside until their turn.  The caller holds the
	 * buckets. Each Backlog has the records whose turn has come, and the caller must drain it.
	 */

	/* Keeps the records whose edits "write" has left as OUTCOME_BUFFERED.  NULL if there are none.
	 */
	Backlog *(*keep_early)(const SinkPlan *plan, BatchItem *items, int count);

	/* Stops waiting for the first records that the key lacks.  NULL if it lacks none. */
	Backlog *(*skip_gap)(const SinkPlan *plan, const Row *key);

	/* Stops waiting for this edit, of which only the key and the version are set. */
	Backlog *(*give_up_on)(const SinkPlan *plan, const Edit *edit);

	/* Drops the key's records, and returns whether it had any. */
	bool (*forget)(const SinkPlan *plan, const Row *key);
} Rule;

#endif
