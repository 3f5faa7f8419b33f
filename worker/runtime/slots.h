/*
 * slots.h
 *		How sessions ask for workers, and get their attention.
 *
 * There is a slot for each database and owner that may have running sinks.  Its worker has number
 * 0, and asks for as many more as those sinks want.  The launcher keeps a worker in each slot,
 * until one finds nothing to do.
 *
 * Each request gets a request number, greater than all before it.  A worker that sees a new number
 * reads the catalog and refreshes its metadata.  So all that it reports under that number is newer
 * than the request.
 */
#ifndef LWW_SLOTS_H
#define LWW_SLOTS_H

#include "runtime/shmem.h"

#define NO_PROCESS_FREE                                                                            \
	"no background worker can start. Raise max_worker_processes, and restart the server."

/* The setting lww.enabled.  While it is off, slots stay as they are but have no workers. */
extern bool workers_enabled;

/* For the current database.  Returns the request number, or 0 if there are no more slots. */
extern uint64 slot_request(Oid role);
extern void slot_request_at_commit(Oid role);

/* Why no sink can run on this server at all, or NULL. */
extern char *slots_obstacle(void);

/* Why the role's sinks in this database lack their worker of that number, or NULL. */
extern char *slot_problem(Oid role, int number);

/* For a worker: takes the slot until the process exits.  False if it has a worker already. */
extern bool slot_occupy(int index, Oid *database, Oid *role);
extern int worker_number;

/* For worker 0: asks for this many workers in all. */
extern void slot_request_siblings(int workers);

/* The number of the latest request for this worker. */
extern uint64 slot_latest_request(void);

/* Says that there was nothing to do at that request.  The slot is freed unless another has come. */
extern void slot_finish(uint64 request);

/* Terminates the database's workers. */
extern void slots_evict(Oid database);

#endif
