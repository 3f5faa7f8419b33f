/*
 * reader.h
 *		Reads stretches of topics in a session, interruptibly.
 */
#ifndef LWW_READER_H
#define LWW_READER_H

#include "kafka/consumer.h"

typedef struct Reader Reader;

/* It closes when the current memory context goes. */
extern Reader *reader_open(const KafkaOptions *options);

/* Adds the offsets of a partition from "start" up to "end". */
extern void reader_add(Reader *reader, const char *topic, int32 partition, int64 start, int64 end);

/* The next records, at most a batch, in the current memory context.  0 after the last. */
extern int reader_next(Reader *reader, Record **records);

#endif
