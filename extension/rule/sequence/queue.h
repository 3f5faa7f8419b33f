/*
 * queue.h
 *		What is stored for a key of a sequence that has a gap: the records that wait behind it, and
 *		the numbers that have been given up on.
 *
 * The key's bucket guards its queue.
 */
#ifndef LWW_QUEUE_H
#define LWW_QUEUE_H

#include "rule/sequence/deltas.h"

typedef struct Queue
{
	const SinkPlan *plan;
	const Row *key;
	Progress progress;
} Queue;

/* A record whose turn has come, once those before it in the list have been applied. */
typedef struct Queued
{
	Record record;
	int64 number;
	Turn turn;
} Queued;

/* Makes one if the key has none. */
extern Queue queue_open(const SinkPlan *plan, const Row *key);

/* Removes it if it holds nothing any more. */
extern void queue_close(const Queue *queue);

/* Returns OUTCOME_BUFFERED, OUTCOME_DUPLICATE, or OUTCOME_PARKED if it comes too late. */
extern Outcome queue_add(const Queue *queue, int64 number, const Record *record);

/* The record that has this number, which must be in the queue. */
extern Record queue_record(const Queue *queue, int64 number);

/* Those that can be applied now, up to a batch, as a List of Queued; and removing them. */
extern List *queue_peek(const Queue *queue);
extern void queue_remove(const Queue *queue, int64 first, int64 last);

/* Gives up on a number, unless it is applied or queued; or on all before the first record. */
extern void queue_skip_number(const Queue *queue, int64 number);
extern bool queue_skip_gap(const Queue *queue);

/* Raises if the sink has more queued records than max_buffered allows. */
extern void queue_check_limit(const Sink *sink);

/* Drops the key's queue, and returns whether it had one. */
extern bool queue_forget(const SinkPlan *plan, const Row *key);

#endif
