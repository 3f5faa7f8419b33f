/*
 * stored_texts.h
 *		Rewrites the values of one column that are kept outside its table, as text.
 */
#ifndef LWW_STORED_TEXTS_H
#define LWW_STORED_TEXTS_H

#include "catalog/target.h"

/* NULL stands for a null.  It returns "text" itself to leave that as it is. */
typedef char *(*TextRewriter)(char *text, void *arg);

/*
 * In what is kept aside, and in the bounds.  The caller keeps the table's sinks from writing, and
 * acts as the owner of its tombstones, whose indexes may run code.
 */
extern void stored_texts_rewrite(const Target *target, const char *column, TextRewriter rewrite,
								 void *arg);

/* In the rows that a foreign key has taken. */
extern void stored_texts_rewrite_parked(const Target *target, const char *column,
										TextRewriter rewrite, void *arg);

#endif
