/*
 * schemes.c
 *		The URL schemes, and the input that reads each.
 */
#include "postgres_fe.h"

#include "schemes.h"

#ifdef HAVE_AMQP
#define AMQP &amqp_input
#else
#define AMQP NULL
#endif

#ifdef HAVE_PULSAR
#define PULSAR &pulsar_input
#else
#define PULSAR NULL
#endif

static const struct
{
	const char *prefix;
	const Input *input;
	bool uses_tls;
	const char *library; /* without which the input is not built */
} schemes[] = {
	{"amqp://", AMQP, false, "librabbitmq"},
	{"amqps://", AMQP, true, "librabbitmq"},
	{"pulsar://", PULSAR, false, "libpulsar"},
	{"pulsar+ssl://", PULSAR, true, "libpulsar"},
	{"http://", &sqs_input, false},
	{"https://", &sqs_input, true},
};

const Input *
scheme_input(const char *location)
{
	const char *scheme_end = strstr(location, "://");

	for (size_t i = 0; i < lengthof(schemes); i++)
	{
		if (strncmp(location, schemes[i].prefix, strlen(schemes[i].prefix)) != 0)
			continue;
		if (schemes[i].input == NULL)
			fail("this program was built without %s, which %s needs", schemes[i].library,
				 schemes[i].prefix);
		return schemes[i].input;
	}
	if (scheme_end == NULL)
		return &file_input;
	fail("there is no input of the kind \"%.*s\"", (int) (scheme_end - location), location);
	return NULL;
}

bool
scheme_uses_tls(const char *location)
{
	for (size_t i = 0; i < lengthof(schemes); i++)
		if (strncmp(location, schemes[i].prefix, strlen(schemes[i].prefix)) == 0)
			return schemes[i].uses_tls;
	return false;
}
