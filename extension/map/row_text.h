/*
 * row_text.h
 *		The text forms in which versions and values are kept aside, so that they survive a dump.
 *
 * The caller has pinned the settings, with guc_pin_conversion().
 */
#ifndef LWW_ROW_TEXT_H
#define LWW_ROW_TEXT_H

#include "map/row.h"

/* A text for each version column; NIL if the row is NULL or has no version. */
extern List *version_to_texts(const Layout *layout, const Row *version);
extern Row *version_from_texts(const Layout *layout, List *texts);

/* A null is NULL. */
extern char *column_to_text(const Layout *layout, const Row *row, int column);
extern void column_from_text(const Layout *layout, Row *row, int column, char *text);

#endif
