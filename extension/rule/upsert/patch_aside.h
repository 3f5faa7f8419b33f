/*
 * patch_aside.h
 *		Stores what a row cannot say about its patches, beside the key's tombstone.
 */
#ifndef LWW_PATCH_ASIDE_H
#define LWW_PATCH_ASIDE_H

#include "rule/upsert/by_column.h"
#include "store/aside.h"

/* "row" is the table's, or NULL. */
extern PatchState patch_state_read(const Layout *layout, const Row *row, const Aside *aside);

/* Is a row kept here whole, since it lacks a column that the table requires? */
extern bool patch_waits_aside(const Layout *layout, const Aside *aside);

/* Does the aside list a write at or below the version?  That may be NULL. */
extern bool patch_lists_write_through(const Layout *layout, const Aside *aside, const Row *version);

/* Sets the aside's "partial" and "moved", each to NULL if there is no need for it. */
extern void patch_state_write(const Layout *layout, const PatchState *state, Aside *aside);

extern Moves moves_read(const Layout *layout, Jsonb *moved);
extern Jsonb *moves_write(const Layout *layout, const Moves *moves);

#endif
