/*
 * statements.h
 *		The store that uses a prepared statement for each row, as an application would.
 */
#ifndef LWW_STATEMENTS_H
#define LWW_STATEMENTS_H

#include "store/store.h"

extern const StoreKind statement_store;

#endif
