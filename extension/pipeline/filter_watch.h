/*
 * filter_watch.h
 *		Stops a sink whose only_when tests a path that no record has.
 */
#ifndef LWW_FILTER_WATCH_H
#define LWW_FILTER_WATCH_H

#include "pipeline/batch.h"

/* For new records that have just been mapped.  Raises if the sink must stop. */
extern void filter_watch(const Batch *batch);

/* For a sink that this has stopped: sends it back to the first record that it has skipped. */
extern void filter_watch_rewind(const Sink *sink);

/* For a sink that the user moves, and that must not go back by itself to where it was. */
extern void filter_watch_forget_offsets(const Sink *sink);

#endif
