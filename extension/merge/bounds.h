/*
 * bounds.h
 *		A target's floor and horizon, which stand in for tombstones that are not there.
 *
 * Only a holder of all the buckets changes them, so they are read after taking any.
 */
#ifndef LWW_BOUNDS_H
#define LWW_BOUNDS_H

#include "merge/rule.h"

extern Bounds bounds_load(const Layout *layout);
extern void bounds_store_floor(const Layout *layout, const Change *floor);
extern void bounds_store_horizon(const Layout *layout, const Change *horizon);

/* Sets any_partial.  That needs only the bucket of the key that it is about. */
extern void bounds_note_partial(const Layout *layout, Bounds *bounds);

/* The text forms in which versions and values are stored.  The caller pins the settings. */
extern List *version_to_texts(const Layout *layout, const Change *version);
extern const Change *version_from_texts(const Layout *layout, List *texts);
extern char *column_to_text(const Layout *layout, const Change *change, int column);
extern void column_from_text(const Layout *layout, Change *change, int column, char *text);

#endif
