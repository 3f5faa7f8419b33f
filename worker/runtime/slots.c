/*
 * slots.c
 *		How sessions ask for workers, and get their attention.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "access/xlog.h"
#include "common/string.h"
#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "compat.h"
#include "runtime/slots.h"

bool workers_enabled = true;
int worker_number;

static Slot *my_slot;
static List *roles_to_request;
static emit_log_hook_type next_log_hook;

static Slot *
find_slot(Oid database, Oid role, int number)
{
	for (Slot *slot = shared->slots; slot < shared->slots + SLOT_COUNT; slot++)
		if (slot->database == database && slot->role == role && slot->number == number)
			return slot;
	return NULL;
}

/* NULL if it has none, and none is free. */
static Slot *
find_or_take_slot(Oid role, int number)
{
	Slot *slot = find_slot(MyDatabaseId, role, number);

	if (slot == NULL && (slot = find_slot(InvalidOid, InvalidOid, 0)) != NULL)
		*slot = (Slot){.database = MyDatabaseId, .role = role, .number = number};
	return slot;
}

static void
hand_request(Slot *slot, uint64 request)
{
	slot->request = request;
	if (slot->latch != NULL)
		SetLatch(slot->latch);
	else if (shared->launcher != NULL)
		SetLatch(shared->launcher);
}

uint64
slot_request(Oid role)
{
	uint64 request = 0;

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	if (find_or_take_slot(role, 0) != NULL)
		request = ++shared->last_request;
	for (Slot *slot = shared->slots; request != 0 && slot < shared->slots + SLOT_COUNT; slot++)
		if (slot->database == MyDatabaseId && slot->role == role)
			hand_request(slot, request);
	LWLockRelease(shared->lock);
	return request;
}

/* New workers start with our request number, which a session may be waiting on. */
void
slot_request_siblings(int workers)
{
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	for (int number = 1; number < workers; number++)
	{
		Slot *slot = find_or_take_slot(my_slot->role, number);

		if (slot != NULL && slot->request == 0)
			hand_request(slot, my_slot->request);
	}
	LWLockRelease(shared->lock);
}

/* Requests from subtransactions that were rolled back are made too, which does no harm. */
static void
on_transaction_event(XactEvent event, void *arg)
{
	ListCell *cell;

	if (roles_to_request == NIL)
		return;
	if (event == XACT_EVENT_PRE_PREPARE)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot PREPARE a transaction that has changed a sink"));
	if (event == XACT_EVENT_COMMIT)
		foreach (cell, roles_to_request)
			slot_request(lfirst_oid(cell));
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT)
		roles_to_request = NIL;
}

void
slot_request_at_commit(Oid role)
{
	static bool registered;
	MemoryContext outer = MemoryContextSwitchTo(TopTransactionContext);

	if (!registered)
		RegisterXactCallback(on_transaction_event, NULL);
	registered = true;
	roles_to_request = list_append_unique_oid(roles_to_request, role);
	MemoryContextSwitchTo(outer);
}

char *
slots_obstacle(void)
{
	if (RecoveryInProgress())
		return "this server is a standby. Sinks run on the primary.";
	if (shared == NULL)
		return "workers are not loaded. Add lww_sink to shared_preload_libraries, and restart the server.";
	return workers_enabled ? NULL : "lww.enabled is off.";
}

char *
slot_problem(Oid role, int number)
{
	char problem[sizeof(my_slot->problem)] = "";
	Slot *slot;

	if (slots_obstacle() != NULL)
		return slots_obstacle();
	if (GetUserNameFromId(role, true) == NULL)
		return "the sink's owner has been dropped. Give it another with lww.alter_sink.";

	LWLockAcquire(shared->lock, LW_SHARED);
	slot = find_slot(MyDatabaseId, role, number);
	if (slot != NULL)
		strlcpy(problem, slot->problem, sizeof(problem));
	else if (shared->discovery_is_starved)
		strlcpy(problem, NO_PROCESS_FREE, sizeof(problem));
	else if (find_slot(InvalidOid, InvalidOid, 0) == NULL)
		snprintf(problem, sizeof(problem),
				 "the running sinks of all databases need more than %d workers", SLOT_COUNT);
	LWLockRelease(shared->lock);
	return problem[0] != '\0' ? pstrdup(problem) : NULL;
}

/* Keeps the error that ends a worker, such as that its owner lacks LOGIN, for lww.status. */
static void
note_fatal_error(ErrorData *error)
{
	if (error->elevel == FATAL && error->message != NULL && my_slot != NULL &&
		!LWLockHeldByMe(shared->lock))
	{
		char *message = pg_clean_ascii(error->message, 0);

		LWLockAcquire(shared->lock, LW_EXCLUSIVE);
		snprintf(my_slot->problem, sizeof(my_slot->problem), "the worker stopped: %s", message);
		LWLockRelease(shared->lock);
	}
	if (next_log_hook != NULL)
		next_log_hook(error);
}

static void
vacate(int code, Datum arg)
{
	LWLockReleaseAll();
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	my_slot->pid = 0;
	my_slot->latch = NULL;
	my_slot = NULL;
	if (shared->launcher != NULL)
		SetLatch(shared->launcher);
	LWLockRelease(shared->lock);
}

bool
slot_occupy(int index, Oid *database, Oid *role)
{
	Slot *slot = &shared->slots[index];

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	if (slot->pid == 0 && OidIsValid(slot->database))
	{
		my_slot = slot;
		slot->pid = MyProcPid;
		slot->latch = MyLatch;
		slot->finished = 0;
		*database = slot->database;
		*role = slot->role;
		worker_number = slot->number;
	}
	LWLockRelease(shared->lock);
	if (my_slot == NULL)
		return false;

	before_shmem_exit(vacate, 0);
	next_log_hook = emit_log_hook;
	emit_log_hook = note_fatal_error;
	return true;
}

/* A worker that asks has started well, so the slot's problem is cleared. */
uint64
slot_latest_request(void)
{
	uint64 request;

	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	my_slot->problem[0] = '\0';
	request = my_slot->request;
	LWLockRelease(shared->lock);
	return request;
}

void
slot_finish(uint64 request)
{
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	my_slot->finished = request;
	LWLockRelease(shared->lock);
}

void
slots_evict(Oid database)
{
	LWLockAcquire(shared->lock, LW_SHARED);
	for (Slot *slot = shared->slots; slot < shared->slots + SLOT_COUNT; slot++)
		if (slot->database == database && slot->pid != 0)
			kill(slot->pid, SIGTERM);
	LWLockRelease(shared->lock);
}
