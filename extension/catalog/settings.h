/*
 * settings.h
 *		Stores a sink's settings, checks them, and keeps them in step with its table.
 */
#ifndef LWW_SETTINGS_H
#define LWW_SETTINGS_H

#include "catalog/sink.h"

/*
 * Stores those that the call gives.  A new sink must be given all that are required.  For any
 * other, a JSON object is merged with the one that it has.
 */
extern void settings_store(FunctionCallInfo fcinfo, int32 sink_id, bool is_new);

/* Raises if a stored setting is out of range, or if two that every mode has do not go together. */
extern void settings_check(const Sink *sink);

/* Raises unless each check holds.  The list ends with one that is zeroed, and may be NULL. */
extern void settings_require(const Sink *sink, const SettingCheck *checks);

/* For all sinks of the target, after a column has been renamed, or after some have been dropped. */
extern void settings_follow_rename(const Target *target, const char *old_name,
								   const char *new_name);
extern void settings_follow_drop(const Target *target);

#endif
