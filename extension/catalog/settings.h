/*
 * settings.h
 *		Refuses settings that are out of range, or do not go together.
 */
#ifndef LWW_SETTINGS_H
#define LWW_SETTINGS_H

#include "catalog/sink.h"

/* Of a sink that has just been stored. */
extern void settings_check(const Sink *sink);

#endif
