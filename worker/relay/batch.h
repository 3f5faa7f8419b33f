/*
 * batch.h
 *		The messages of one transaction, as an lww.record[] in PostgreSQL's binary form.
 */
#ifndef LWW_RELAY_BATCH_H
#define LWW_RELAY_BATCH_H

#include "lib/stringinfo.h"

#include "message.h"

typedef struct Batch
{
	StringInfoData array;
	int count;
	int limit;
	int unacknowledged; /* how many of its messages to acknowledge once it has committed */
} Batch;

extern Batch batch_create(int limit);
extern void batch_reset(Batch *batch);
extern bool batch_is_full(const Batch *batch);

/* Copies the message, and frees its headers. */
extern void batch_add(Batch *batch, Message *message);

/* Completes the array's header with the OID that lww.record has in this database. */
extern Bytes batch_to_array(Batch *batch, Oid record_type);

#endif
