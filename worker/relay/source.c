/*
 * source.c
 *		Chooses the source by its URL's scheme.
 */
#include "postgres_fe.h"

#include "common/string.h"

#include "source.h"

#ifdef HAVE_AMQP
#define AMQP &amqp_source
#else
#define AMQP NULL
#endif

#ifdef HAVE_PULSAR
#define PULSAR &pulsar_source
#else
#define PULSAR NULL
#endif

static const struct
{
	const char *prefix;
	const Source *source;
	bool uses_tls;
	const char *client;
} schemes[] = {
	{"amqp://", AMQP, false, "librabbitmq"},   {"amqps://", AMQP, true, "librabbitmq"},
	{"pulsar://", PULSAR, false, "libpulsar"}, {"pulsar+ssl://", PULSAR, true, "libpulsar"},
	{"http://", &sqs_source, false},           {"https://", &sqs_source, true},
};

volatile sig_atomic_t stop_requested;

const Source *
source_find(const char *location)
{
	const char *scheme_end = strstr(location, "://");

	for (size_t i = 0; i < lengthof(schemes); i++)
	{
		if (strncmp(location, schemes[i].prefix, strlen(schemes[i].prefix)) != 0)
			continue;
		if (schemes[i].source == NULL)
			fail("this program was built without %s, which %s needs", schemes[i].client,
				 schemes[i].prefix);
		return schemes[i].source;
	}
	if (scheme_end == NULL)
		return &file_source;
	fail("there is no source of the kind \"%.*s\"", (int) (scheme_end - location), location);
	return NULL;
}

bool
source_uses_tls(const char *location)
{
	for (size_t i = 0; i < lengthof(schemes); i++)
		if (strncmp(location, schemes[i].prefix, strlen(schemes[i].prefix)) == 0)
			return schemes[i].uses_tls;
	return false;
}

bool
source_password(char **password)
{
	const char *given = getenv("LWW_RELAY_PASSWORD");
	FILE *file;

	*password = NULL;
	if (options.password_file == NULL)
	{
		*password = given != NULL && given[0] != '\0' ? pg_strdup(given) : NULL;
		return true;
	}
	if ((file = fopen(options.password_file, "r")) == NULL)
		return fail("could not open file \"%s\": %m", options.password_file);
	*password = pg_get_line(file, NULL);
	fclose(file);
	if (*password == NULL)
		return fail("file \"%s\" holds no password", options.password_file);
	pg_strip_crlf(*password);
	return true;
}
