/*
 * move.h
 *		Takes a sink to another table.
 */
#ifndef LWW_MOVE_H
#define LWW_MOVE_H

#include "catalog/sink.h"

/* The sink is locked exclusively, and target_attach() has given it the entry. */
extern void sink_move(const Sink *sink, int32 target_id);

#endif
