/*
 * topic_scan.h
 *		Reads given ranges of offsets once, in a session, interruptibly.
 */
#ifndef LWW_TOPIC_SCAN_H
#define LWW_TOPIC_SCAN_H

#include "kafka/consumer.h"

typedef struct TopicScan TopicScan;

/* It closes when the current memory context goes. */
extern TopicScan *topic_scan_begin(const KafkaOptions *options);

/* Makes the scan end early, and with no error, if it would have to wait past this time. */
extern void topic_scan_set_deadline(TopicScan *scan, TimestampTz deadline);

/* Adds the offsets of a partition from "start" up to "end". */
extern void topic_scan_add(TopicScan *scan, const char *topic, int32 partition, int64 start,
						   int64 end);

/* The next records, at most a batch, in the current memory context.  0 after the last. */
extern int topic_scan_next(TopicScan *scan, Record **records);

#endif
