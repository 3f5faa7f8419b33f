/*
 * security.c
 *		Derives the security protocol and the SASL mechanism from the options, or refuses them.
 *
 * librdkafka goes by "security.protocol" and "sasl.mechanism" alone, and silently ignores a
 * certificate or a password that those have no use for.  Its default is to connect in clear
 * without signing in.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "nodes/makefuncs.h"

#include "catalog/server.h"
#include "kafka/allowed_options.h"
#include "kafka/security.h"
#include "registry/http.h"

#define PROTOCOL "security.protocol"
#define TOKEN_ENDPOINT OAUTH_OPTION("token.endpoint.url")

/* Returns the name of the first option that has one of these flags and is not empty, or NULL. */
static const char *
first_given(List *options, int flags)
{
	ListCell *cell;

	foreach (cell, options)
	{
		const char *name = ((DefElem *) lfirst(cell))->defname;

		if ((option_flags(name) & flags) && server_has_option(options, name))
			return name;
	}
	return NULL;
}

/* Returns the name of whichever of two equivalent options is given, or NULL.  Raises for both. */
static const char *
one_of(const char *server, List *options, const char *a, const char *b)
{
	server_refuse_both(server, options, a, b);
	return server_has_option(options, a) ? a : server_has_option(options, b) ? b : NULL;
}

static List *
add_option(List *options, char *name, char *value)
{
	return lappend(options, makeDefElem(name, (Node *) makeString(value), -1));
}

static const char *
mechanism_of(List *options)
{
	const char *mechanism = server_option(options, "sasl.mechanism");

	return mechanism != NULL ? mechanism : server_option(options, "sasl.mechanisms");
}

bool
security_uses_oauth(List *options)
{
	return mechanism_of(options) != NULL && strcmp(mechanism_of(options), "OAUTHBEARER") == 0;
}

/* A sign-in implies TLS too: a password is sent in clear only if the user has asked for that. */
List *
security_complete_options(List *options)
{
	if (server_option(options, PROTOCOL) == NULL &&
		first_given(options, FOR_TLS | FOR_SASL) != NULL)
		options = add_option(options, PROTOCOL,
							 first_given(options, FOR_SASL) != NULL ? "sasl_ssl" : "ssl");
	if (mechanism_of(options) == NULL && first_given(options, FOR_OAUTH) != NULL &&
		first_given(options, FOR_PASSWORD) == NULL)
		options = add_option(options, "sasl.mechanism", "OAUTHBEARER");
	return options;
}

static void
check_protocol(const char *server, List *options)
{
	const char *protocol = server_option(options, PROTOCOL);
	const char *for_tls = first_given(options, FOR_TLS);
	const char *for_sasl = first_given(options, FOR_SASL);

	if (for_tls != NULL && server_allows_plaintext(options))
		server_refuse_unused(server, for_tls,
							 psprintf("\"%s\" is %s, which has no TLS", PROTOCOL, protocol),
							 psprintf("Set \"%s\" to %s, or drop the option.", PROTOCOL,
									  for_sasl != NULL ? "sasl_ssl" : "ssl"));
	if (for_sasl != NULL && pg_strncasecmp(protocol, "sasl_", strlen("sasl_")) != 0)
		server_refuse_unused(
			server, for_sasl,
			psprintf("\"%s\" is %s, which does not sign in with SASL", PROTOCOL, protocol),
			"Set \"" PROTOCOL "\" to sasl_ssl, or drop the option.");
}

static void
check_mechanism(const char *server, List *options)
{
	const char *mechanism = mechanism_of(options);
	const char *for_password = first_given(options, FOR_PASSWORD);
	const char *unused =
		security_uses_oauth(options) ? for_password : first_given(options, FOR_OAUTH);

	if (unused != NULL && mechanism != NULL)
		server_refuse_unused(server, unused, psprintf("the SASL mechanism is %s", mechanism),
							 "Change \"sasl.mechanism\", or drop the option.");
	if (unused != NULL)
		server_refuse_unused(
			server, unused,
			psprintf("it is for OAuth, and \"%s\" is for a sign-in by password", for_password),
			"Drop the options of one of the two.");
}

static void
check_client_certificate(const char *server, List *options)
{
	const char *certificate =
		one_of(server, options, "ssl.certificate.pem", "ssl.certificate.location");
	const char *key = one_of(server, options, "ssl.key.pem", "ssl.key.location");

	if (key != NULL && certificate == NULL)
		server_refuse_unused(
			server, key, "there is no client certificate",
			"Add \"ssl.certificate.pem\" or \"ssl.certificate.location\" to the user mapping.");
	if (key == NULL && (certificate != NULL || server_has_option(options, "ssl.key.password")))
		server_refuse_unused(server, certificate != NULL ? certificate : "ssl.key.password",
							 "there is no private key",
							 "Add \"ssl.key.pem\" or \"ssl.key.location\" to the user mapping.");
}

static void
check_token_endpoint(const char *server, List *options)
{
	const char *authority = one_of(server, options, "https.ca.pem", "https.ca.location");
	HttpUrl url;

	if (!server_has_option(options, TOKEN_ENDPOINT))
		return;
	url = http_parse_url(server_option(options, TOKEN_ENDPOINT));
	if (!url.uses_tls && !url.is_loopback)
		server_check_secret_in_clear(server, options, OAUTH_OPTION("client.secret"),
									 TOKEN_ENDPOINT);
	if (!url.uses_tls && authority != NULL)
		server_refuse_unused(server, authority, "the token endpoint's URL is http://",
							 "Give an https:// URL, or drop the option.");
}

void
security_check_options(const char *server, List *options)
{
	check_protocol(server, options);
	check_mechanism(server, options);
	check_client_certificate(server, options);
	check_token_endpoint(server, options);
}
