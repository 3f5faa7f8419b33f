/*
 * drop.h
 *		Removes a sink.
 */
#ifndef LWW_DROP_H
#define LWW_DROP_H

#include "catalog/sink.h"

/*
 * The sink is locked exclusively.  With "force" its records go too, and so does all that its table
 * remembers, unless that has other sinks.
 */
extern void sink_drop(const Sink *sink, bool force);

#endif
