/*
 * shard.h
 *		The keys that belong on this server: those of one partition of a table that is
 *		partitioned by the hash of the key.
 */
#ifndef LWW_SHARD_H
#define LWW_SHARD_H

#include "map/row.h"

typedef struct Shard Shard;

/* From 'remainder/modulus', in the current memory context.  NULL, for all keys, gives NULL. */
extern Shard *shard_compile(const Layout *layout, const char *setting);
extern bool shard_has(const Shard *shard, const Row *key);

/* Are all keys of one shard in the other?  Both are given by their settings. */
extern bool shard_is_within(const char *inner_setting, const char *outer_setting);

#endif
