/*
 * contents.h
 *		What a table remembers of its deltas and events goes with its target.
 */
#ifndef LWW_CONTENTS_H
#define LWW_CONTENTS_H

#include "catalog/target.h"

extern bool contents_exist(const Target *target);

/* Does nothing if the heir remembers any of its own. */
extern void contents_copy(const Target *old, const Target *heir);
extern void contents_remove(const Target *target);

#endif
