/*
 * loss.h
 *		Tells when records that a sink should have read are gone, and acts on on_offset_lost.
 */
#ifndef LWW_LOSS_H
#define LWW_LOSS_H

#include "compat.h"
#include "kafka/metadata.h"
#include "reader/topic.h"
#include "runtime/served_sink.h"

/*
 * In a transaction: compares what we know of a topic with what the brokers have said.  If records
 * are lost it raises, or else moves the stored offsets to what is left.  If the log has been
 * replaced, that retires the sink.
 */
extern void loss_review_topic(ServedSink *served, Topic *topic, const TopicMetadata *found);

/*
 * Could compaction have dropped a delete between what has been read and this offset?  Returns the
 * description of that loss, or NULL.
 */
extern char *loss_in_gap(const Topic *topic, const Partition *partition, int64 offset);

/* Logs that the sink goes on after this loss. */
extern void loss_warn(const Sink *sink, const char *what);

/* Raises that the sink stops for this loss. */
pg_noreturn extern void loss_refuse(const Sink *sink, const char *what);

#endif
