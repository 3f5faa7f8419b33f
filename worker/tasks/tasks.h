/*
 * tasks.h
 *		Timed tasks: what a worker does for a sink by the clock, and not because a record has come.
 */
#ifndef LWW_TASKS_H
#define LWW_TASKS_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

/* In a transaction: the Oids of the owners whose running sinks need a task. */
extern List *tasks_owners(void);

/* In a transaction: finds the tasks that the owner's sinks need, and says if there are any. */
extern bool tasks_reload(Oid owner);

/* Takes one step of each task that is due.  Returns when to call it again. */
extern TimestampTz tasks_work(void);

#endif
