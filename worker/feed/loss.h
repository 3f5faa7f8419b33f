/*
 * loss.h
 *		Tells when records that a feed should have read are gone, and acts on on_offset_lost.
 */
#ifndef LWW_LOSS_H
#define LWW_LOSS_H

#include "compat.h"
#include "feed/feed.h"

/*
 * Compares a topic with its survey, in a transaction.  Raises, or moves the stored offsets to
 * what is left and retires the feed, or finds that nothing is lost.
 */
extern void loss_review_topic(Topic *topic, const TopicMetadata *found);

/* Could the offsets that were just skipped, up to this one, have held a delete?  Says why. */
extern char *loss_in_gap(const Topic *topic, const Partition *partition, int64 offset);

/* Logs that the sink goes on after this loss. */
extern void loss_warn(const Sink *sink, const char *what);

/* Raises that the sink stops for this loss. */
pg_noreturn extern void loss_refuse(const Sink *sink, const char *what);

#endif
