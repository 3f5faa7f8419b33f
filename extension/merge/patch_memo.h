/*
 * patch_memo.h
 *		Stores what a row cannot say about its patches, beside the key's tombstone.
 */
#ifndef LWW_PATCH_MEMO_H
#define LWW_PATCH_MEMO_H

#include "merge/patch.h"
#include "merge/tombstones.h"

/* "row" is the table's, or NULL. */
extern PatchState patch_state_read(const Layout *layout, const Change *row, const Memo *memo);

/* Sets the memo's "partial" and "moved", each to NULL if there is no need for it. */
extern void patch_state_write(const Layout *layout, const PatchState *state, Memo *memo);

extern Moves moves_read(const Layout *layout, Jsonb *moved);
extern Jsonb *moves_write(const Layout *layout, const Moves *moves);

#endif
