/*
 * number.h
 *		A row's version, as its number in the sequence.
 */
#ifndef LWW_SEQUENCE_NUMBER_H
#define LWW_SEQUENCE_NUMBER_H

#include "catalog/pg_type.h"

#include "map/row.h"

static inline int64
sequence_number(const Layout *layout, const Row *row)
{
	Datum number = row->values[layout->versions[0].column];

	if (layout->versions[0].type == INT8OID)
		return DatumGetInt64(number);
	return layout->versions[0].type == INT4OID ? DatumGetInt32(number) : DatumGetInt16(number);
}

#endif
