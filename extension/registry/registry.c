/*
 * registry.c
 *		Fetches the texts of schemas, and of all that they refer to.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/timestamp.h"

#include "catalog/query.h"
#include "catalog/server.h"
#include "compat.h"
#include "decode/decode.h"
#include "registry/http.h"
#include "registry/registry.h"

#define DEFAULT_TIMEOUT_MS 2500
#define MAX_REFERENCES 256

/* A worker has other sinks to serve, so after a timeout it does not wait again so soon. */
#define REST_AFTER_TIMEOUT_MS 10000

/* Apicurio has Confluent's interface under the first path, and its global ids under the second. */
#define COMPATIBLE_PATH "/apis/ccompat/"
#define NATIVE_PATH "/apis/registry/v2"

struct Registry
{
	const char *server;
	List *urls; /* of one registry */
	int current;
	HttpClient *client;
	TimestampTz resting_until;
};

/* One schema, on its way. */
typedef struct Fetch
{
	Registry *registry;
	bool is_native;
	List *asked; /* paths */
	List *texts;
	size_t size;
} Fetch;

static List *
split_urls(const char *setting)
{
	List *urls = NIL;

	for (const char *at = setting; *(at += strspn(at, ", ")) != '\0'; at += strcspn(at, ", "))
	{
		size_t len = strcspn(at, ", ");

		urls = lappend(urls, pnstrdup(at, at[len - 1] == '/' ? len - 1 : len));
	}
	return urls;
}

static void
refuse_option_if(bool is_bad, const char *name, const char *hint)
{
	if (is_bad)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				errmsg("invalid value for option \"%s\"", name), errhint("%s", hint),
				errhidestmt(true));
}

static bool
is_http(const char *url)
{
	return strncmp(url, "http://", strlen("http://")) == 0 ||
		   strncmp(url, "https://", strlen("https://")) == 0;
}

void
registry_check_option(const char *name, const char *value)
{
	int timeout;
	ListCell *cell;

	if (strcmp(name, REGISTRY_OPTION("url")) == 0)
	{
		refuse_option_if(
			strchr(value, '@') != NULL, name,
			"Every role can read a server's options. Put the password in a user mapping, as \"schema.registry.basic.auth.user.info\".");
		foreach (cell, split_urls(value) != NIL ? split_urls(value) : list_make1(""))
			refuse_option_if(!is_http(lfirst(cell)) || strpbrk(lfirst(cell), "?#") != NULL, name,
							 "Give http:// or https://, a host, and any port and path.");
	}
	else if (strcmp(name, REGISTRY_OPTION("timeout.ms")) == 0)
		refuse_option_if(!parse_int(value, &timeout, 0, NULL) || timeout <= 0, name,
						 "Give a number of milliseconds.");
	else if (strcmp(name, REGISTRY_OPTION("basic.auth.user.info")) == 0)
		refuse_option_if(strchr(value, ':') == NULL, name, "Write it as user:password.");
	else if (strcmp(name, REGISTRY_OPTION("bearer.auth.token")) == 0)
		refuse_option_if(strpbrk(value, " \r\n") != NULL, name,
						 "Give only the token, with no space or line break.");
}

Registry *
registry_open(const char *server, List *options)
{
	Registry *registry = palloc(sizeof(Registry));
	const char *url = server_option(options, REGISTRY_OPTION("url"));
	const char *timeout_text = server_option(options, REGISTRY_OPTION("timeout.ms"));
	int timeout = DEFAULT_TIMEOUT_MS;

	/* The wrapper's validator could have been changed. */
	registry_check_option(REGISTRY_OPTION("url"), url);
	if (timeout_text != NULL)
		parse_int(timeout_text, &timeout, 0, NULL);
	*registry = (Registry){pstrdup(server), split_urls(url)};
	registry->client = http_open(&(HttpSettings){
		.user_info = server_option(options, REGISTRY_OPTION("basic.auth.user.info")),
		.token = server_option(options, REGISTRY_OPTION("bearer.auth.token")),
		.ca_pem = server_option(options, REGISTRY_OPTION("ssl.ca.pem")),
		.ca_file = server_option(options, REGISTRY_OPTION("ssl.ca.location")),
		.certificate_pem = server_option(options, REGISTRY_OPTION("ssl.certificate.pem")),
		.key_pem = server_option(options, REGISTRY_OPTION("ssl.key.pem")),
		.key_password = server_option(options, REGISTRY_OPTION("ssl.key.password")),
		.timeout_ms = timeout,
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

	if (MyBackendType == B_BG_WORKER && GetCurrentTimestamp() < registry->resting_until)
		report_outage(registry, answer.problem, NULL);
	for (int left = list_length(registry->urls); left > 0; left--)
	{
		const char *url = list_nth(registry->urls, registry->current);
		const char *compatible = fetch->is_native ? strstr(url, COMPATIBLE_PATH) : NULL;
		int tried = registry->current;

		/* So that the next is tried first, even if we are cancelled. */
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
		registry->resting_until =
			TimestampTzPlusMilliseconds(GetCurrentTimestamp(), REST_AFTER_TIMEOUT_MS);
	report_outage(registry,
				  answer.status != 0 ? psprintf("it answered with status %ld", answer.status)
									 : answer.problem,
				  NULL);
}

/* A wrong URL gives a 404 too, and must not park the whole topic. */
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

/* No bytes if the registry says that there is no such thing. */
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

/* Adds its references and then itself.  Returns its entry; NULL if there is no such schema. */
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
