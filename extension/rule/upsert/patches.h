/*
 * patches.h
 *		Writes a run by the rule for partial rows.
 */
#ifndef LWW_PATCHES_H
#define LWW_PATCHES_H

#include "rule/runs.h"

/* "row" and "aside" are what has just been fetched for the key.  Fails as a RunWriter does. */
extern bool patches_write_run(Writer *writer, Run run, const Row *row, Aside aside);

#endif
