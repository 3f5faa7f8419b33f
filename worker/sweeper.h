/*
 * sweeper.h
 *		Retries the records that wait for another row, until they land or turn stale.
 */
#ifndef LWW_SWEEPER_H
#define LWW_SWEEPER_H

#include "datatype/timestamp.h"

/* In a transaction: finds which of the owner's sinks have such records, and says if any has. */
extern bool sweeper_reload(Oid owner);

/* Retries a few for each sink whose turn it is.  Returns when to call it again. */
extern TimestampTz sweeper_work(void);

#endif
