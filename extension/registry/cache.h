/*
 * cache.h
 *		The schemas that this process has fetched from registries, compiled.
 */
#ifndef LWW_CACHE_H
#define LWW_CACHE_H

#include "decode/schema.h"

typedef struct SchemaCache SchemaCache;

/* For a server as this role sees it; NULL without a URL.  It lasts as the process does. */
extern SchemaCache *cache_for(const char *server, Oid role);

/* NULL if the registry does not know the id.  The result outlasts the current memory context. */
extern const WriterSchema *cache_find(SchemaCache *cache, const SchemaId *id);

#endif
