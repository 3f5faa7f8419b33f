/*
 * registry.c
 *		Fetches the texts of schemas, and of all that they refer to.
 */
#include "postgres.h"

#include "common/string.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "catalog/query.h"
#include "catalog/server.h"
#include "compat.h"
#include "decode/decode.h"
#include "registry/http.h"
#include "registry/registry.h"

#define USER_INFO REGISTRY_OPTION("basic.auth.user.info")
#define BEARER_TOKEN REGISTRY_OPTION("bearer.auth.token")
#define CA_PEM REGISTRY_OPTION("ssl.ca.pem")
#define CA_LOCATION REGISTRY_OPTION("ssl.ca.location")
#define CERTIFICATE_PEM REGISTRY_OPTION("ssl.certificate.pem")
#define KEY_PEM REGISTRY_OPTION("ssl.key.pem")
#define KEY_PASSWORD REGISTRY_OPTION("ssl.key.password")

#define DEFAULT_TIMEOUT_MS 2500
#define MAX_REFERENCES 256

/* A request holds up a worker's other sinks, so after a timeout it sends none for this long. */
#define PAUSE_AFTER_TIMEOUT_MS 10000

/* Apicurio has Confluent's interface under the first path, and its global ids under the second. */
#define COMPATIBLE_PATH "/apis/ccompat/"
#define NATIVE_PATH "/apis/registry/v2"

struct Registry
{
	const char *server;
	List *urls;  /* they all lead to the same registry */
	int current; /* the index of the URL to try first */
	HttpClient *client;
	TimestampTz paused_until;
};

/* The state of fetching one schema with its references. */
typedef struct Fetch
{
	Registry *registry;
	bool is_native; /* it uses Apicurio's own interface */
	List *asked;    /* the paths that have been requested */
	List *texts;
	size_t size;
} Fetch;

/* Returns the URLs in the option, each without a final slash.  Raises if one is malformed. */
static List *
split_urls(const char *value)
{
	const char *form =
		"Give http:// or https://, a host, and any port and path. Separate several URLs with commas.";
	List *urls = server_split_value(value, ", ");
	ListCell *cell;

	if (urls == NIL)
		server_refuse_value(REGISTRY_OPTION("url"), form);
	foreach (cell, urls)
	{
		char *text = lfirst(cell);
		HttpUrl url = http_parse_url(text);

		if (url.has_credentials)
			server_refuse_value(
				REGISTRY_OPTION("url"),
				"Every role can read a server's options. Put the password in a user mapping, as \"schema.registry.basic.auth.user.info\".");
		if (!url.is_valid || url.has_query)
			server_refuse_value(REGISTRY_OPTION("url"), form);
		if (pg_str_endswith(text, "/"))
			text[strlen(text) - 1] = '\0';
	}
	return urls;
}

static int
parse_timeout(const char *value)
{
	int timeout_ms = DEFAULT_TIMEOUT_MS;

	if (value != NULL && (!parse_int(value, &timeout_ms, 0, NULL) || timeout_ms <= 0))
		server_refuse_value(REGISTRY_OPTION("timeout.ms"), "Give a number of milliseconds.");
	return timeout_ms;
}

void
registry_check_option(const char *name, const char *value)
{
	if (strcmp(name, REGISTRY_OPTION("url")) == 0)
		split_urls(value);
	else if (strcmp(name, REGISTRY_OPTION("timeout.ms")) == 0)
		parse_timeout(value);
	else if (strcmp(name, USER_INFO) == 0 && strchr(value, ':') == NULL)
		server_refuse_value(name, "Write it as user:password.");
	else if (strcmp(name, BEARER_TOKEN) == 0 && strpbrk(value, " \r\n") != NULL)
		server_refuse_value(name, "Give only the token, with no space or line break.");
}

/* Returns the first of these names whose option is given, or NULL.  A NULL ends the names. */
static const char *
first_given(List *options, const char *const *names)
{
	while (*names != NULL && !server_has_option(options, *names))
		names++;
	return *names;
}

/* libcurl silently ignores what it has no use for, so we refuse such options ourselves. */
static void
check_security(const char *server, List *options, List *urls)
{
	const char *secret = first_given(options, (const char *[]){USER_INFO, BEARER_TOKEN, NULL});
	const char *for_certificate =
		first_given(options, (const char *[]){KEY_PEM, KEY_PASSWORD, NULL});
	const char *for_tls =
		first_given(options, (const char *[]){CA_PEM, CA_LOCATION, CERTIFICATE_PEM, NULL});
	ListCell *cell;

	server_refuse_both(server, options, USER_INFO, BEARER_TOKEN);
	server_refuse_both(server, options, CA_PEM, CA_LOCATION);
	if (for_certificate != NULL && !server_has_option(options, CERTIFICATE_PEM))
		server_refuse_unused(server, for_certificate, "there is no client certificate",
							 psprintf("Add \"%s\" to the user mapping.", CERTIFICATE_PEM));
	foreach (cell, urls)
	{
		HttpUrl url = http_parse_url(lfirst(cell));

		if (!url.uses_tls && for_tls != NULL)
			server_refuse_unused(
				server, for_tls,
				psprintf("the registry's URL %s has no TLS", (char *) lfirst(cell)),
				"Give an https:// URL, or drop the option.");
		if (!url.uses_tls && !url.is_loopback && secret != NULL)
			server_check_secret_in_clear(server, options, secret, REGISTRY_OPTION("url"));
	}
}

/* An empty option counts as one that is not given, here as in check_security. */
static const char *
given_value(List *options, const char *name)
{
	return server_has_option(options, name) ? server_option(options, name) : NULL;
}

Registry *
registry_open(const char *server, List *options)
{
	Registry *registry = palloc(sizeof(Registry));

	*registry =
		(Registry){pstrdup(server), split_urls(server_option(options, REGISTRY_OPTION("url")))};
	check_security(server, options, registry->urls);
	registry->client = http_open(&(HttpSettings){
		.user_info = given_value(options, USER_INFO),
		.token = given_value(options, BEARER_TOKEN),
		.ca_pem = given_value(options, CA_PEM),
		.ca_file = given_value(options, CA_LOCATION),
		.certificate_pem = given_value(options, CERTIFICATE_PEM),
		.key_pem = given_value(options, KEY_PEM),
		.key_password = given_value(options, KEY_PASSWORD),
		.timeout_ms = parse_timeout(server_option(options, REGISTRY_OPTION("timeout.ms"))),
		.max_body = SCHEMA_MAX_BYTES,
	});
	return registry;
}

pg_noreturn static void
report_outage(const Registry *registry, const char *problem, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
			errmsg("could not get a schema from the registry of server \"%s\" (%s): %s",
				   registry->server, (char *) list_nth(registry->urls, registry->current), problem),
			hint ? errhint("%s", hint) : 0);
}

pg_noreturn static void
report_too_large(void)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("record's schema is too large"),
			errdetail("With its references it may have %d bytes, in %d texts.", SCHEMA_MAX_BYTES,
					  MAX_REFERENCES));
}

/* Tries each URL once, beginning with the one that last answered. */
static HttpAnswer
request(const Fetch *fetch, const char *path)
{
	Registry *registry = fetch->registry;
	HttpAnswer answer = {.problem = "it did not answer in time"};
	bool timed_out = false;

	if (MyBackendType == B_BG_WORKER && GetCurrentTimestamp() < registry->paused_until)
		report_outage(registry, answer.problem, NULL);
	for (int left = list_length(registry->urls); left > 0; left--)
	{
		const char *url = list_nth(registry->urls, registry->current);
		const char *compatible = fetch->is_native ? strstr(url, COMPATIBLE_PATH) : NULL;
		int tried = registry->current;

		/* Move on now, so that a URL that hangs is not tried first again after a cancel. */
		registry->current = (tried + 1) % list_length(registry->urls);
		answer = http_get(registry->client, compatible != NULL
												? psprintf("%.*s%s%s", (int) (compatible - url),
														   url, NATIVE_PATH, path)
												: psprintf("%s%s", url, path));
		timed_out |= answer.timed_out;
		if (answer.too_large)
			report_too_large();
		if (answer.status != 0 && answer.status < 500)
		{
			registry->current = tried;
			return answer;
		}
	}
	if (timed_out)
		registry->paused_until =
			TimestampTzPlusMilliseconds(GetCurrentTimestamp(), PAUSE_AFTER_TIMEOUT_MS);
	report_outage(registry,
				  answer.status != 0 ? psprintf("it answered with status %ld", answer.status)
									 : answer.problem,
				  NULL);
}

/*
 * Does the registry itself say that it has no such schema?  The status is not enough: a wrong URL
 * gives a 404 too, and every record of the topic would then be parked.
 */
static bool
says_not_found(const HttpAnswer *answer)
{
	const Value *error = answer->status == 404 ? json_try_parse(answer->body) : NULL;
	const Value *code = value_member(error, "error_code");
	const Value *name = value_member(error, "name");

	return value_is_text(code, "40401") || value_is_text(code, "40402") ||
		   value_is_text(code, "40403") || value_is_text(name, "ArtifactNotFoundException") ||
		   value_is_text(name, "ContentNotFoundException") ||
		   value_is_text(name, "VersionNotFoundException");
}

/* Returns the body of the answer, whose data is NULL if the registry has nothing at that path. */
static Bytes
get(const Fetch *fetch, const char *path)
{
	HttpAnswer answer = request(fetch, path);

	if (answer.status == 401 || answer.status == 403)
		report_outage(
			fetch->registry, psprintf("it refused us, with status %ld", answer.status),
			"Check \"schema.registry.basic.auth.user.info\" or \"schema.registry.bearer.auth.token\" in the user mapping.");
	if (answer.status != 200 && !says_not_found(&answer))
		report_outage(
			fetch->registry, psprintf("it answered with status %ld", answer.status),
			"Is that the URL of Confluent's interface? Apicurio has it under /apis/ccompat/.");
	return answer.status == 200 ? answer.body : (Bytes){0};
}

/* A registry may give a version as a number or as a string. */
static char *
path_part(const Fetch *fetch, const Value *reference, const char *name)
{
	const Value *part = value_member(reference, name);

	if (value_is_null(part) && strcmp(name, "groupId") == 0)
		return "default";
	if (value_is_null(part) || value_is_container(part))
		report_outage(fetch->registry, psprintf("it gave a reference without a %s", name), NULL);
	return http_escape(part->text);
}

static char *
reference_path(const Fetch *fetch, const Value *reference)
{
	if (fetch->is_native)
		return psprintf(
			"/groups/%s/artifacts/%s/versions/%s", path_part(fetch, reference, "groupId"),
			path_part(fetch, reference, "artifactId"), path_part(fetch, reference, "version"));
	return psprintf("/subjects/%s/versions/%s?deleted=true&format=serialized",
					path_part(fetch, reference, "subject"), path_part(fetch, reference, "version"));
}

/*
 * Appends the texts that the schema refers to, and then its own, to fetch->texts.  Returns the
 * registry's description of the schema, or NULL if there is no such schema.
 */
static const Value *
fetch_text(Fetch *fetch, const char *path)
{
	Bytes *text = palloc(sizeof(Bytes));
	const Value *entry;
	const Value *references;

	fetch->asked = lappend(fetch->asked, (char *) path);
	if ((*text = get(fetch, path)).data == NULL)
		return NULL;
	if ((fetch->size += text->len) > SCHEMA_MAX_BYTES || list_length(fetch->asked) > MAX_REFERENCES)
		report_too_large();

	if (fetch->is_native)
	{
		Bytes list = get(fetch, psprintf("%s/references", path));

		references = list.data != NULL ? json_try_parse(list) : NULL;
		entry = value_make(VALUE_NULL, "", 0);
	}
	else
	{
		const Value *schema = value_member(entry = json_try_parse(*text), "schema");

		if (schema == NULL || schema->kind != VALUE_STRING)
			report_outage(fetch->registry, "its answer is not a schema",
						  "Is that the URL of a schema registry?");
		*text = (Bytes){schema->text, schema->len};
		references = value_member(entry, "references");
	}

	if (references == NULL)
		references = value_make(VALUE_NULL, "", 0);
	for_each_child (reference, references)
	{
		char *inner = reference_path(fetch, reference);

		if (!strings_contain(fetch->asked, inner) && fetch_text(fetch, inner) == NULL)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
					errmsg("the registry lacks a schema that the record's schema refers to"),
					errdetail("It is %s.", inner));
	}
	fetch->texts = lappend(fetch->texts, text);
	return entry;
}

FetchedSchema
registry_fetch(Registry *registry, const SchemaId *id)
{
	Fetch fetch = {registry, id->kind == SCHEMA_ID_GLOBAL &&
								 strstr(linitial(registry->urls), COMPATIBLE_PATH) != NULL};
	const Value *type = value_member(
		fetch_text(&fetch, fetch.is_native ? psprintf("/ids/globalIds/%s", schema_id_text(id))
										   : psprintf("/schemas/%s/%s?format=serialized",
													  id->kind == SCHEMA_ID_GUID ? "guids" : "ids",
													  schema_id_text(id))),
		"schemaType");

	return (FetchedSchema){fetch.texts,
						   type != NULL && type->kind == VALUE_STRING ? type->text : NULL};
}
