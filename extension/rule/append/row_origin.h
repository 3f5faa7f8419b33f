/*
 * row_origin.h
 *		Asks a row's header when and how the row was written.
 */
#ifndef LWW_ROW_ORIGIN_H
#define LWW_ROW_ORIGIN_H

#include "map/row.h"

/*
 * Was the key's row inserted by that transaction or a later one, and never updated?  False if the
 * table's storage does not tell.  The caller acts as the table's owner.
 */
extern bool row_is_untouched_since(const Layout *layout, const Row *key, TransactionId since);

#endif
