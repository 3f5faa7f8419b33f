/*
 * envelopes.h
 *		Finds an envelope by the name that a sink gives.
 */
#ifndef LWW_ENVELOPES_H
#define LWW_ENVELOPES_H

#include "envelope/envelope.h"

/* Raises, with the names that there are, if there is none. */
extern const EnvelopeKind *envelope_named(const char *name);

#endif
