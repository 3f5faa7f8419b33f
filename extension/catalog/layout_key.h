/*
 * layout_key.h
 *		Resolves a target's key and version, and finds the index by which keys compare.
 */
#ifndef LWW_LAYOUT_KEY_H
#define LWW_LAYOUT_KEY_H

#include "catalog/layout.h"

/* The names of its columns.  Raises, with a hint, if the table has none that a sink can use. */
extern List *layout_primary_key(Relation table);

/* The primary key of a log, unless it has none or the table makes its own values for it. */
extern List *layout_event_key(Relation table);

/* A Layout in which only the key and the version are resolved. */
extern Layout *layout_identify(Relation table, const Target *target);

#endif
