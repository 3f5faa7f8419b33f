/*
 * envelopes.c
 *		The list of envelopes.
 */
#include "postgres.h"

#include "catalog/setting.h"
#include "envelope/envelopes.h"

#define ENVELOPES(X) X(plain_envelope) X(debezium_envelope)

#define DECLARE(envelope) extern const EnvelopeKind envelope;
#define ADDRESS(envelope) &(envelope),

ENVELOPES(DECLARE)
static const EnvelopeKind *const envelopes[] = {ENVELOPES(ADDRESS)};

const EnvelopeKind *
envelope_named(const char *name)
{
	const char *names[lengthof(envelopes) + 1] = {0};

	for (size_t i = 0; i < lengthof(envelopes); i++)
		names[i] = envelopes[i]->name;
	return envelopes[setting_choice("envelope", names, name)];
}

const EnvelopeKind *
envelope_around(const Value *value, const Value **row)
{
	for (size_t i = 0; i < lengthof(envelopes); i++)
		if (envelopes[i]->recognize != NULL && (*row = envelopes[i]->recognize(value)) != NULL)
			return envelopes[i];
	return NULL;
}
