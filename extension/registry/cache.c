/*
 * cache.c
 *		The schemas that this process has fetched from registries, compiled.
 *
 * An id's schema never changes, so entries are dropped only when there are too many, or when the
 * server's options change.  An unknown id is remembered only until the statement ends: that saves
 * asking for each record of a batch, and still lets lww.retry find a schema that is registered
 * later.
 */
#include "postgres.h"

#include "access/xact.h"
#include "nodes/nodes.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "catalog/server.h"
#include "decode/decode.h"
#include "registry/cache.h"
#include "registry/registry.h"

#define MAX_ENTRIES 4096
#define MAX_CACHED_BYTES (64 * 1024 * 1024)

typedef struct Entry
{
	SchemaId id;
	const WriterSchema *schema;
	TimestampTz unknown_at; /* the start of the statement that last found the id unknown */
} Entry;

struct SchemaCache
{
	char server[NAMEDATALEN];
	Oid role;

	MemoryContext context; /* of the options and the registry */
	List *options;
	Registry *registry;

	MemoryContext entries_context;
	HTAB *entries;
	size_t bytes;
};

static List *caches;

/*
 * The record that is being decoded may still point into a schema.  So the entries are not freed
 * here, but handed to the caller's memory context.
 */
static void
drop_entries(SchemaCache *cache)
{
	if (cache->entries_context != NULL)
		MemoryContextSetParent(cache->entries_context, CurrentMemoryContext);
	cache->entries_context = NULL;
	cache->entries = NULL;
	cache->bytes = 0;
}

static void
reopen(SchemaCache *cache, List *options)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww registry", ALLOCSET_SMALL_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Registry *registry = registry_open(cache->server, options);

	options = copyObject(options);
	MemoryContextSwitchTo(outer);
	MemoryContextSetParent(context, TopMemoryContext);
	drop_entries(cache);
	if (cache->context != NULL)
		MemoryContextDelete(cache->context);
	cache->context = context;
	cache->options = options;
	cache->registry = registry;
}

SchemaCache *
cache_for(const char *server, Oid role)
{
	List *options = server_options(server, role);
	SchemaCache *cache = NULL;
	ListCell *cell;

	if (server_option(options, REGISTRY_OPTION("url")) == NULL)
		return NULL;
	foreach (cell, caches)
		if (((SchemaCache *) lfirst(cell))->role == role &&
			strcmp(((SchemaCache *) lfirst(cell))->server, server) == 0)
			cache = lfirst(cell);
	if (cache == NULL)
	{
		MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);

		cache = palloc0(sizeof(SchemaCache));
		strlcpy(cache->server, server, sizeof(cache->server));
		cache->role = role;
		caches = lappend(caches, cache);
		MemoryContextSwitchTo(outer);
	}
	if (!equal(cache->options, options))
		reopen(cache, options);
	return cache;
}

/* The schema's memory joins the cache only once it has compiled, so that an error leaks nothing. */
static void
fill(SchemaCache *cache, Entry *entry)
{
	FetchedSchema fetched = registry_fetch(cache->registry, &entry->id);
	MemoryContext context;
	MemoryContext outer;

	if (fetched.texts == NIL)
	{
		entry->unknown_at = GetCurrentStatementStartTimestamp();
		return;
	}
	context = AllocSetContextCreate(CurrentMemoryContext, "lww schema", ALLOCSET_START_SMALL_SIZES);
	outer = MemoryContextSwitchTo(context);
	entry->schema = format_compile_registered(fetched.type, fetched.texts);
	MemoryContextSwitchTo(outer);
	MemoryContextSetParent(context, cache->entries_context);
	cache->bytes += MemoryContextMemAllocated(context, false);
}

const WriterSchema *
cache_find(SchemaCache *cache, const SchemaId *id)
{
	SchemaId key;
	Entry *entry;
	bool found;

	/* The hash table compares keys as bytes, so the padding must be zero. */
	memset(&key, 0, sizeof(key));
	key.kind = id->kind;
	key.number = id->number;
	key.guid = id->guid;
	entry = cache->entries != NULL ? hash_search(cache->entries, &key, HASH_FIND, NULL) : NULL;
	if (entry != NULL &&
		(entry->schema != NULL || entry->unknown_at == GetCurrentStatementStartTimestamp()))
		return entry->schema;

	if (cache->entries == NULL || hash_get_num_entries(cache->entries) >= MAX_ENTRIES ||
		cache->bytes > MAX_CACHED_BYTES)
	{
		drop_entries(cache);
		cache->entries_context =
			AllocSetContextCreate(TopMemoryContext, "lww schemas", ALLOCSET_SMALL_SIZES);
		cache->entries = hash_create("lww schemas", 64,
									 &(HASHCTL){.keysize = sizeof(SchemaId),
												.entrysize = sizeof(Entry),
												.hcxt = cache->entries_context},
									 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}
	entry = hash_search(cache->entries, &key, HASH_ENTER, &found);
	entry->schema = NULL;
	entry->unknown_at = DT_NOBEGIN;
	fill(cache, entry);
	return entry->schema;
}
