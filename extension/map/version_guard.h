/*
 * version_guard.h
 *		Notices a version that would not order its key's records.
 */
#ifndef LWW_VERSION_GUARD_H
#define LWW_VERSION_GUARD_H

#include "map/intake.h"

typedef struct VersionGuard VersionGuard;

/* Raises if the settings alone show that.  "max_future" is in microseconds, or 0 for no limit. */
extern VersionGuard *version_guard_compile(const Intake *intake, int64 max_future);

/*
 * Takes a version column's value, as it was read and as it was converted.  Raises if it is bad.
 * Returns why the record must wait, or NULL.
 */
extern const Fault *version_guard_check(VersionGuard *guard, const ColumnMap *map,
										const Value *value, Datum version);

#endif
