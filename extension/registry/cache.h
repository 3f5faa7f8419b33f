/*
 * cache.h
 *		The schemas that this process has fetched from registries, compiled.
 */
#ifndef LWW_CACHE_H
#define LWW_CACHE_H

#include "decode/schema.h"

typedef struct SchemaCache SchemaCache;

/*
 * Returns the cache for a server with this role's user mapping, or NULL if the server has no
 * registry.  It lasts as long as the process.
 */
extern SchemaCache *cache_for(const char *server, Oid role);

/*
 * Returns NULL if the registry does not know the id.  The schema stays valid at least as long as
 * the current memory context.
 */
extern const WriterSchema *cache_find(SchemaCache *cache, const SchemaId *id);

#endif
