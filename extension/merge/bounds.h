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
extern void bounds_store(const Layout *layout, const Bounds *bounds);

#endif
