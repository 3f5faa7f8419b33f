/*
 * served_sink.h
 *		One revision of a sink, as a worker serves it.
 *
 * Every change to a sink gives it a new revision.  Whichever part of the worker first notices
 * that marks the ServedSink as retired, and from then on no part writes anything for it.  The
 * worker's next reload drops it, and starts the new revision from the stored offsets.
 */
#ifndef LWW_SERVED_SINK_H
#define LWW_SERVED_SINK_H

#include "catalog/sink.h"

typedef struct ServedSink
{
	const Sink *sink;
	bool is_retired;
} ServedSink;

/* In a transaction: locks the sink and loads it.  Returns NULL, and retires it, if it has changed.
 */
extern Sink *served_sink_lock(ServedSink *served, LOCKMODE mode);

#endif
