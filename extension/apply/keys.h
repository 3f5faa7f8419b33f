/*
 * keys.h
 *		Keys and versions as users see them: JSON objects with a member for each column.
 */
#ifndef LWW_KEYS_H
#define LWW_KEYS_H

#include "map/change.h"

extern Datum columns_to_jsonb(const Layout *layout, const SortColumn *columns, int count,
							  const Change *change);

#define key_to_jsonb(layout, change)                                                               \
	columns_to_jsonb(layout, (layout)->keys, (layout)->nkeys, change)
#define version_to_jsonb(layout, change)                                                           \
	columns_to_jsonb(layout, (layout)->versions, (layout)->nversions, change)

#endif
