/*
 * envelope.c
 *		The choice of an envelope, and the plain one.
 */
#include "postgres.h"

#include "envelope/envelope.h"

typedef struct PlainEnvelope
{
	Envelope envelope;
	Field *value;
} PlainEnvelope;

static Opened
plain_open(Envelope *envelope)
{
	return (Opened){value_is_null(field_value(((PlainEnvelope *) envelope)->value))
						? ACTION_DELETE
						: ACTION_UPSERT};
}

Envelope *
envelope_create(const Sink *sink, Paths *paths)
{
	PlainEnvelope *plain;

	if (sink->is_debezium)
		return debezium_create(sink, paths);
	plain = palloc(sizeof(PlainEnvelope));
	*plain = (PlainEnvelope){{plain_open, path_parse(paths, sink->root)}, paths->roots[PART_VALUE]};
	return &plain->envelope;
}
