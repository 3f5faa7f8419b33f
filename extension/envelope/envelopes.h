/*
 * envelopes.h
 *		Finds an envelope by the name that a sink gives, or by the look of a record.
 */
#ifndef LWW_ENVELOPES_H
#define LWW_ENVELOPES_H

#include "envelope/envelope.h"

/* Raises, with the names that there are, if there is none. */
extern const EnvelopeKind *envelope_named(const char *name);

/* The envelope that a record's value is plainly in, or NULL.  Sets *row to what holds its row. */
extern const EnvelopeKind *envelope_around(const Value *value, const Value **row);

#endif
