/*
 * value_hash.h
 *		Hashes that stand in for values, and can be stored.
 *
 * All spellings of a value have one hash, and a dump does not change it.  Those of the types
 * themselves would not do: that of numeric ignores the sign, that of bigint has 32 bits, and that
 * of an enum goes by an OID.  The caller has pinned the settings for conversion.
 */
#ifndef LWW_VALUE_HASH_H
#define LWW_VALUE_HASH_H

#include "map/row.h"

/* NULL counts as an empty text. */
extern uint64 hash_add_text(uint64 hash, const char *text);

/* The type is no domain. */
extern uint64 hash_add_value(uint64 hash, Oid type, NullableDatum value);

extern uint64 hash_of_key(const Layout *layout, const Row *key);

#endif
