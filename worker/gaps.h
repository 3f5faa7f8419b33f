/*
 * gaps.h
 *		Does what on_gap says about gaps that have lasted for gap_timeout.
 */
#ifndef LWW_GAPS_H
#define LWW_GAPS_H

#include "utils/timestamp.h"

/* In a transaction: finds which of the owner's sinks have gaps to watch, and says if any has. */
extern bool gaps_reload(Oid owner);

/* Returns when to call it again. */
extern TimestampTz gaps_work(void);

#endif
