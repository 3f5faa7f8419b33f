/*
 * database.h
 *		The connection to PostgreSQL, which applies one batch at a time.
 */
#ifndef LWW_RELAY_DATABASE_H
#define LWW_RELAY_DATABASE_H

#include "batch.h"

typedef enum Verdict
{
	VERDICT_OK,
	VERDICT_BUSY,      /* the batch is still being applied */
	VERDICT_TRY_AGAIN, /* on a new connection */
	VERDICT_REFUSED,   /* the sink cannot take the batch until someone mends it */
} Verdict;

/* Connects, and checks that the sink is one that a relay may feed. */
extern Verdict database_open(void);
extern void database_close(void);

/* Tells the open database from any other, also of its name on another server.  NULL on failure. */
extern char *database_identity(void);

/* Starts to apply the batch.  If the sink is paused that fails, unless "even_if_paused". */
extern Verdict database_send(Batch *batch, bool even_if_paused);

/* Returns VERDICT_OK once the batch has committed, and its outcomes have been counted. */
extern Verdict database_await(int timeout_ms);

/* Why the batch that has just committed was parked, if all its messages are bad; or else NULL. */
extern char *database_why_all_bad(Batch *batch);

#endif
