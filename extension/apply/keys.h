/*
 * keys.h
 *		Keys and versions as users see them: JSON objects with a member for each column.
 */
#ifndef LWW_KEYS_H
#define LWW_KEYS_H

#include "map/change.h"

extern Datum columns_to_jsonb(const Layout *layout, const SortColumn *columns, int count,
							  const Change *change);

/* A key or version of one column may also be given as just its value, and any as an array. */
extern Change *columns_from_jsonb(const Layout *layout, const SortColumn *columns, int count,
								  Jsonb *jsonb);

/* The mapped columns; of a delete, the key and the version. */
extern Datum change_to_jsonb(const Layout *layout, const Change *change);

#define key_from_jsonb(layout, jsonb)                                                              \
	columns_from_jsonb(layout, (layout)->keys, (layout)->nkeys, jsonb)
#define version_from_jsonb(layout, jsonb)                                                          \
	columns_from_jsonb(layout, (layout)->versions, (layout)->nversions, jsonb)
#define key_to_jsonb(layout, change)                                                               \
	columns_to_jsonb(layout, (layout)->keys, (layout)->nkeys, change)
#define version_to_jsonb(layout, change)                                                           \
	columns_to_jsonb(layout, (layout)->versions, (layout)->nversions, change)

#endif
