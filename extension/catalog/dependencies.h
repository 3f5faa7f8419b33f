/*
 * dependencies.h
 *		Tells PostgreSQL what a sink depends on.
 */
#ifndef LWW_DEPENDENCIES_H
#define LWW_DEPENDENCIES_H

#include "catalog/sink.h"

/* Records those that are missing, as all are after pg_upgrade. */
extern void dependencies_restore(const Sink *sink);

#endif
