/*
 * row_json.h
 *		Keys and versions as users see them: JSON objects with a member for each column.
 */
#ifndef LWW_ROW_JSON_H
#define LWW_ROW_JSON_H

#include "map/edit.h"

extern Datum columns_to_jsonb(const Layout *layout, const SortColumn *columns, int count,
							  const Row *row);

/* A key or version of one column may also be given as just its value, and any as an array. */
extern Row *columns_from_jsonb(const Layout *layout, const SortColumn *columns, int count,
							   Jsonb *jsonb);

/* The mapped columns; of a delete, the key and the version. */
extern Datum edit_to_jsonb(const Layout *layout, const Edit *edit);

#define key_from_jsonb(layout, jsonb)                                                              \
	columns_from_jsonb(layout, (layout)->keys, (layout)->nkeys, jsonb)
#define version_from_jsonb(layout, jsonb)                                                          \
	columns_from_jsonb(layout, (layout)->versions, (layout)->nversions, jsonb)
#define key_to_jsonb(layout, row) columns_to_jsonb(layout, (layout)->keys, (layout)->nkeys, row)
#define version_to_jsonb(layout, row)                                                              \
	columns_to_jsonb(layout, (layout)->versions, (layout)->nversions, row)

#endif
