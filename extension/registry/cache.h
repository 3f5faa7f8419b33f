/*
 * cache.h
 *		The schemas that this process has fetched from registries, compiled.
 */
#ifndef LWW_CACHE_H
#define LWW_CACHE_H

#include "decode/schema.h"

typedef struct SchemaCache SchemaCache;

/* The one for a server as this role sees it, which lasts as the process does; NULL without a URL.
 */
extern SchemaCache *cache_for(const char *server, Oid role);

/* NULL if the registry does not know the id.  The result outlasts the current memory context. */
extern const WriterSchema *cache_find(SchemaCache *cache, const SchemaId *id);

#endif
