/*
 * waiting_bound.h
 *		Keeps the records that wait in lww.parked within max_buffered.
 */
#ifndef LWW_WAITING_BOUND_H
#define LWW_WAITING_BOUND_H

#include "catalog/sink.h"
#include "map/item.h"

/* Its class says that the fault will pass, so neither a worker nor a relay gives up at it. */
#define ERRCODE_TOO_MANY_WAITING ERRCODE_CONFIGURATION_LIMIT_EXCEEDED

/* Takes records that have just come, once they are parked.  Raises if they have passed the bound.
 */
extern void waiting_check_bound(const Sink *sink, const BatchItem *items, int count);

#endif
