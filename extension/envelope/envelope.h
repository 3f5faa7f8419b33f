/*
 * envelope.h
 *		What a record means: any number of edits, each with its row and perhaps its position.
 *
 * An envelope is what a producer wraps its rows in.  Each has a file that fills in an EnvelopeKind,
 * and a line in envelopes.c.  No other code asks which envelope it has.
 */
#ifndef LWW_ENVELOPE_H
#define LWW_ENVELOPE_H

#include "catalog/sink.h"
#include "fault.h"
#include "path/path.h"

typedef enum Action
{
	ACTION_SKIP, /* it is about no row */
	ACTION_UPSERT,
	ACTION_DELETE,
	ACTION_TRUNCATE, /* a delete of every key */
} Action;

/* What an envelope says about one edit of the present record. */
typedef struct Opened
{
	Action action;
	bool has_next; /* the record has another edit */

	/* The two halves of a change of key: the delete, and the upsert with the key that it had. */
	bool gives_up_row;
	Bytes old_key;
} Opened;

typedef struct Envelope Envelope;

/* An envelope as one sink uses it.  Only "open" and "root" are required. */
struct Envelope
{
	/*
	 * Turns to an edit of the record that the Paths have begun, or raises if that is bad.  It is
	 * called with 0, and then with each next number for as long as the result has has_next.
	 */
	Opened (*open)(Envelope *envelope, int number);

	/* Where the fields of that edit's row are.  It is reset before each edit, and may be read after
	 * any result of "open", so it must never show the row of an earlier record. */
	Field *root;

	/* The edit's position as a bigint[], and its time at the source, or DT_NOBEGIN. */
	Datum (*position)(Envelope *envelope, TimestampTz *source_time);

	/* Is the value only a placeholder for a column that has not changed? */
	bool (*is_unchanged)(const Value *value);

	/*
	 * Set if the producer sends a null after each delete.  Compaction can leave just that null,
	 * which is then parked with this fault if its key still has a row.
	 */
	const Fault *lost_delete;

	/* The records come from a database.  They say which are deletes, and their key is the row's. */
	bool captures_changes;

	const char *own_prefix; /* fields that start so are the envelope's, and not the row's */
	bool hides_types;       /* a string without a schema may be a decimal's bytes, or JSON */
};

typedef struct EnvelopeKind
{
	const char *name;

	/* Its Envelopes have "position".  That is then the default version, in a column _version. */
	bool has_positions;
	bool has_placeholders; /* its Envelopes have "is_unchanged" */

	/* In the current memory context.  Raises if the sink's settings do not suit it. */
	Envelope *(*create)(const Sink *sink, Paths *paths);

	/* If a record's value is plainly in this envelope: the member that holds its row.  May be NULL.
	 */
	const Value *(*recognize)(const Value *value);
} EnvelopeKind;

#endif
