/*
 * envelope.h
 *		What a producer wraps its rows in: where the row is, what to do with it, and its version.
 */
#ifndef LWW_ENVELOPE_H
#define LWW_ENVELOPE_H

#include "catalog/sink.h"
#include "path/path.h"

typedef enum Action
{
	ACTION_SKIP,
	ACTION_UPSERT,
	ACTION_DELETE,
	ACTION_TRUNCATE,
} Action;

/* What an envelope says about the present record. */
typedef struct Opened
{
	Action action;
	bool moves_row; /* a delete that is the first half of a key update */
	Bytes old_key;  /* for the second half: the key that the row had */
} Opened;

typedef struct Envelope Envelope;

/* Only "open" and "root" are required. */
struct Envelope
{
	Opened (*open)(Envelope *envelope);
	Field *root; /* where the row's fields are */

	/* The record's version as a bigint[], and its time at the source, or DT_NOBEGIN. */
	Datum (*version)(Envelope *envelope, TimestampTz *source_time);

	/* Does the value only say that the column has not changed? */
	bool (*is_unchanged)(const Value *value);

	const char *own_prefix; /* of the fields that it adds to a row */
	bool hides_types;       /* see Reading */
};

/* In the current memory context. */
extern Envelope *envelope_create(const Sink *sink, Paths *paths);

/* debezium.c */
extern Envelope *debezium_create(const Sink *sink, Paths *paths);

#endif
