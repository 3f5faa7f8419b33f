/*
 * order.h
 *		Where a record stands among others, by a field that has no column to give it a type.
 */
#ifndef LWW_ORDER_H
#define LWW_ORDER_H

#include "path/path.h"

typedef struct Order Order;

/* From paths with commas between, of which the first that is not null counts. */
extern Order *order_parse(Paths *paths, const char *text);

/*
 * For the present record: the digits of a number, or of a time's microseconds since 1970.  Raises
 * if it has neither.
 */
extern const char *order_read(const Order *order);

#endif
