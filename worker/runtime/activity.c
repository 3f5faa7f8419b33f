/*
 * activity.c
 *		A hash table in dynamic shared memory, with an entry for each worker of each sink.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "catalog/offsets.h"
#include "compat.h"
#include "runtime/activity.h"
#include "runtime/shmem.h"
#include "runtime/slots.h"

typedef struct Key
{
	Oid database;
	int32 sink_id;
	int32 worker;
} Key;

typedef struct Entry
{
	Key key;
	Activity activity;
	dsa_pointer ends; /* each a partition, an offset and a terminated topic name, unaligned */
	size_t ends_size;
} Entry;

static dsa_area *area;
static dshash_table *entries;

static void
attach(void)
{
	dshash_parameters parameters = {
		.key_size = sizeof(Key),
		.entry_size = sizeof(Entry),
		DSHASH_PLAIN_KEYS,
		.tranche_id = shared->tranche,
	};
	MemoryContext outer;

	if (entries != NULL)
		return;
	outer = MemoryContextSwitchTo(TopMemoryContext);
	LWLockAcquire(shared->lock, LW_EXCLUSIVE);
	if (shared->activities == InvalidDsaPointer)
	{
		area = dsa_create(shared->tranche);
		entries = dshash_create(area, &parameters, NULL);
		dsa_pin(area);
		shared->area = dsa_get_handle(area);
		shared->activities = dshash_get_hash_table_handle(entries);
	}
	else
	{
		area = dsa_attach(shared->area);
		entries = dshash_attach(area, &parameters, shared->activities, NULL);
	}
	dsa_pin_mapping(area);
	LWLockRelease(shared->lock);
	MemoryContextSwitchTo(outer);
}

static void
free_ends(Entry *entry)
{
	if (DsaPointerIsValid(entry->ends))
		dsa_free(area, entry->ends);
	entry->ends = InvalidDsaPointer;
	entry->ends_size = 0;
}

static void
withdraw_all(int code, Datum arg)
{
	dshash_seq_status scan;
	Entry *entry;

	LWLockReleaseAll();
	dshash_seq_init(&scan, entries, true);
	while ((entry = dshash_seq_next(&scan)) != NULL)
	{
		if (entry->activity.pid != MyProcPid)
			continue;
		free_ends(entry);
		dshash_delete_current(&scan);
	}
	dshash_seq_term(&scan);
}

static void
store_ends(Entry *entry, List *ends)
{
	StringInfoData packed;
	ListCell *cell;

	initStringInfo(&packed);
	foreach (cell, ends)
	{
		const PartitionOffset *end = lfirst(cell);

		appendBinaryStringInfo(&packed, (const char *) &end->partition, sizeof(end->partition));
		appendBinaryStringInfo(&packed, (const char *) &end->next_offset, sizeof(end->next_offset));
		appendBinaryStringInfo(&packed, end->topic, strlen(end->topic) + 1);
	}
	free_ends(entry);
	entry->ends = dsa_allocate(area, packed.len);
	entry->ends_size = packed.len;
	memcpy(dsa_get_address(area, entry->ends), packed.data, packed.len);
}

void
activity_publish(int32 sink_id, const Activity *activity, List *ends)
{
	static bool will_withdraw;
	Key key = {MyDatabaseId, sink_id, worker_number};
	Entry *entry;
	bool found;

	attach();
	if (!will_withdraw)
		before_shmem_exit(withdraw_all, 0);
	will_withdraw = true;

	entry = dshash_find_or_insert(entries, &key, &found);
	if (!found)
		*entry = (Entry){.key = key};
	entry->activity = *activity;
	if (ends != NIL)
		store_ends(entry, ends);
	dshash_release_lock(entries, entry);
	ConditionVariableBroadcast(&shared->activity_changed);
}

void
activity_withdraw(int32 sink_id)
{
	Entry *entry;

	attach();
	entry = dshash_find(entries, &(Key){MyDatabaseId, sink_id, worker_number}, true);

	/* If the sink has a new owner, that one's worker may have taken the entry over. */
	if (entry != NULL && entry->activity.pid != MyProcPid)
		dshash_release_lock(entries, entry);
	else if (entry != NULL)
	{
		free_ends(entry);
		dshash_delete_entry(entries, entry);
	}
	ConditionVariableBroadcast(&shared->activity_changed);
}

/* The caller releases the entry's lock. */
static Entry *
find_entry(const Sink *sink, int worker)
{
	Entry *entry;

	if (shared == NULL)
		return NULL;
	attach();
	entry = dshash_find(entries, &(Key){MyDatabaseId, sink->id, worker}, false);
	if (entry == NULL || entry->activity.revision == sink->revision)
		return entry;
	dshash_release_lock(entries, entry);
	return NULL;
}

bool
activity_read(const Sink *sink, int worker, Activity *activity)
{
	Entry *entry = find_entry(sink, worker);

	if (entry == NULL)
		return false;
	*activity = entry->activity;
	dshash_release_lock(entries, entry);
	return true;
}

List *
activity_read_ends(const Sink *sink)
{
	Entry *entry = find_entry(sink, 0);
	List *ends = NIL;

	if (entry == NULL)
		return NIL;
	for (size_t at = 0; at < entry->ends_size;)
	{
		const char *packed = (char *) dsa_get_address(area, entry->ends) + at;
		PartitionOffset *end = palloc0(sizeof(PartitionOffset));
		size_t fixed = sizeof(end->partition) + sizeof(end->next_offset);

		memcpy(&end->partition, packed, sizeof(end->partition));
		memcpy(&end->next_offset, packed + sizeof(end->partition), sizeof(end->next_offset));
		end->topic = pstrdup(packed + fixed);
		at += fixed + strlen(end->topic) + 1;
		ends = lappend(ends, end);
	}
	dshash_release_lock(entries, entry);
	return ends;
}
