/*
 * refresh.h
 *		A reader's part in its cluster's metadata refresh, which starts it and keeps it up to date.
 */
#ifndef LWW_REFRESH_H
#define LWW_REFRESH_H

#include "reader/reader.h"

/* When the reader wants a refresh ahead of the routine one, or DT_NOEND. */
extern TimestampTz refresh_wanted_at(const Reader *reader);

/*
 * Adds the reader's questions to the refresh that has begun.  A reader that is stopped first loads
 * its offsets; if that fails, the error is returned.
 */
extern ErrorData *refresh_ask(Reader *reader);

/*
 * Takes the answers, if the reader is in the refresh: starts new topics and partitions, and acts
 * on lost records.  That may retire the sink, or return an error.  *problem is set to why the
 * brokers or a topic cannot be read for now, or to NULL.
 */
extern ErrorData *refresh_take(Reader *reader, const char **problem);

#endif
