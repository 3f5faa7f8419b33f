/*
 * unread.h
 *		Notices when a field that nothing reads shows that a record is being misread.
 */
#ifndef LWW_UNREAD_H
#define LWW_UNREAD_H

#include "map/selection.h"

typedef struct Unread Unread;

extern Unread *unread_compile(const Intake *intake, const Selection *selection, bool has_deletes);

/* For a record that is about to be read as an upsert.  Raises if it seems to be something else. */
extern void unread_check(const Unread *unread);

/* Raises if one of the column's paths that come before any with a value seems to be mistyped. */
extern void unread_check_paths(const Unread *unread, const ColumnMap *map);

#endif
