/*
 * plain.c
 *		Records that have no envelope: the value is the row, and a null value is a delete.
 */
#include "postgres.h"

#include "envelope/envelope.h"

typedef struct Plain
{
	Envelope envelope;
	Field *value;
} Plain;

static Opened
plain_open(Envelope *envelope, int number)
{
	const Value *value = field_value(((Plain *) envelope)->value);

	return (Opened){value_is_null(value) ? ACTION_DELETE : ACTION_UPSERT};
}

static Envelope *
plain_create(const Sink *sink, Paths *paths)
{
	Plain *plain = palloc(sizeof(Plain));

	*plain = (Plain){
		.envelope = {.open = plain_open, .root = path_parse(paths, sink->root)},
		.value = paths->roots[PART_VALUE],
	};
	return &plain->envelope;
}

const EnvelopeKind plain_envelope = {.name = "plain", .create = plain_create};
