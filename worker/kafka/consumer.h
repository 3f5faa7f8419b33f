/*
 * consumer.h
 *		Fetches assigned partitions.  No call here waits for a broker.
 *
 * A consumer joins no group.  It wakes the main thread when its queue stops being empty, so it
 * must be polled until it is empty before that thread sleeps.
 */
#ifndef LWW_CONSUMER_H
#define LWW_CONSUMER_H

#include "decode/record.h"
#include "kafka/options.h"

typedef struct Consumer Consumer;

typedef enum DeliveryKind
{
	DELIVERY_RECORD,
	DELIVERY_END,     /* there is nothing more below record.offset in the partition */
	DELIVERY_FAULT,   /* the partition must be assigned again, or records might be skipped */
	DELIVERY_TROUBLE, /* with the cluster as a whole */
} DeliveryKind;

/* Good until the next poll. */
typedef struct Delivery
{
	DeliveryKind kind;
	Record record;     /* for an end or a fault, only its topic, partition and offset */
	const char *fault; /* a whole message */
} Delivery;

/* It is closed, in the background, when the current memory context goes. */
extern Consumer *consumer_open(const KafkaOptions *options);

/* These take Lists of PartitionOffsets. */
extern void consumer_assign(Consumer *consumer, List *offsets);
extern void consumer_unassign(Consumer *consumer, List *offsets);

/*
 * Sends offsets to the options' group, and does not check that they arrive.  A consumer starts no
 * partition while a commit is outstanding, so one that commits should not also fetch.
 */
extern void consumer_commit(Consumer *consumer, List *offsets);

/* Returns false if the queue is empty. */
extern bool consumer_poll(Consumer *consumer, Delivery *delivery);

/* Call this after a round of polls has made room in the queue. */
extern void consumer_refill(Consumer *consumer);

#endif
