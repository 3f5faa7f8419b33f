/*
 * dispatcher.h
 *		Gives the runners of one lww_kafka server their turns, as records and metadata arrive.
 */
#ifndef LWW_DISPATCHER_H
#define LWW_DISPATCHER_H

#include "runner/runner.h"

typedef struct Dispatcher
{
	Cluster *cluster;
	List *runners;
} Dispatcher;

/* Connects to the server.  It lasts until it is closed, which destroys its runners too. */
extern Dispatcher *dispatcher_open(const KafkaOptions *options);
extern void dispatcher_close(Dispatcher *dispatcher);

/* The first starts the runner, and the second destroys it. */
extern void dispatcher_add(Dispatcher *dispatcher, Runner *runner);
extern void dispatcher_remove(Dispatcher *dispatcher, Runner *runner);

/*
 * Does what there is to do, without waiting for a broker.  "request" is the worker's latest request
 * number.  Returns when to call it again, unless a thread wakes the worker sooner.
 */
extern TimestampTz dispatcher_work(Dispatcher *dispatcher, uint64 request);

#endif
