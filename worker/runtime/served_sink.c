/*
 * served_sink.c
 *		One revision of a sink, as a worker serves it.
 */
#include "postgres.h"

#include "runtime/served_sink.h"

Sink *
served_sink_lock(ServedSink *served, LOCKMODE mode)
{
	Sink *sink = catalog_exists() ? sink_by_id(served->sink->id, mode) : NULL;

	if (sink != NULL && sink->revision == served->sink->revision)
		return sink;
	served->is_retired = true;
	return NULL;
}
