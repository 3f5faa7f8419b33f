/*
 * shmem.h
 *		The memory that the launcher, the workers and sessions share.
 *
 * It exists only if the library is preloaded.  Nothing in it needs to survive a restart.
 */
#ifndef LWW_SHMEM_H
#define LWW_SHMEM_H

#include "lib/dshash.h"
#include "storage/condition_variable.h"
#include "storage/latch.h"
#include "storage/lwlock.h"

/* Workers, in all databases. */
#define SLOT_COUNT 256

/* Says that a worker is wanted.  See slots.h. */
typedef struct Slot
{
	Oid database; /* invalid if the slot is free */
	Oid role;
	int number;      /* among the workers of this database and role */
	uint64 request;  /* the number of the latest request */
	uint64 finished; /* the request at which its last worker found nothing to do, or 0 */
	pid_t pid;
	Latch *latch;
	char problem[256]; /* why it has no worker */
} Slot;

typedef struct Shared
{
	LWLock *lock; /* guards all but the condition variable */
	Latch *launcher;
	bool discovery_is_starved; /* no process is free to search a database for sinks */
	uint64 last_request;
	Slot slots[SLOT_COUNT];

	/* See activity.c. */
	int tranche;
	dsa_handle area;
	dshash_table_handle activities;
	ConditionVariable activity_changed;
} Shared;

extern Shared *shared; /* NULL if not preloaded */

extern void shmem_install_hooks(void);

#endif
