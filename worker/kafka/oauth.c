/*
 * oauth.c
 *		Fetches tokens from the endpoint, and caches them.
 *
 * A token is reused for the first half of its lifetime, unless a broker refuses it.  librdkafka
 * asks for a new token after four fifths of the lifetime, so it gets a fresh one then, unless the
 * endpoint is down.
 */
#include "postgres.h"

#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/server.h"
#include "decode/decode.h"
#include "kafka/allowed_options.h"
#include "kafka/oauth.h"
#include "registry/http.h"

#define TIMEOUT_MS 3000
#define MAX_ANSWER_BYTES (256 * 1024)
#define MAX_EXTENSIONS 16
#define DEFAULT_LIFETIME_S 300

/* A request holds up the worker's other sinks, so an endpoint that fails is not asked too often. */
#define RETRY_AFTER_MS 5000

/* An endpoint may limit our tokens, so each refusal doubles the wait for the next, up to this. */
#define MAX_REFUSAL_DELAY_MS 300000

static int64
unix_time_ms(void)
{
	return (GetCurrentTimestamp() + UNIX_TO_POSTGRES_USECS) / 1000;
}

/* Splits "name=value,name=value" into a List of alternating names and values. */
static List *
split_extensions(const char *text)
{
	List *pairs = server_split_value(text != NULL ? text : "", ",");
	List *parts = NIL;
	bool is_valid = list_length(pairs) <= MAX_EXTENSIONS;
	ListCell *cell;

	foreach (cell, pairs)
	{
		char *value = lfirst(cell);
		char *name = strsep(&value, "=");

		is_valid &= value != NULL;
		parts = lappend(lappend(parts, name + strspn(name, " ")), value);
	}
	if (!is_valid)
		server_refuse_value(
			OAUTH_OPTION("extensions"),
			"Write up to " CppAsString2(MAX_EXTENSIONS) " of them as name=value,name=value.");
	return parts;
}

void
oauth_check_option(const char *name, const char *value)
{
	if (strcmp(name, OAUTH_OPTION("method")) == 0 && pg_strcasecmp(value, "oidc") != 0)
		server_refuse_value(name, "The only method is \"oidc\".");
	if (strcmp(name, OAUTH_OPTION("extensions")) == 0)
		split_extensions(value);
	if (strcmp(name, OAUTH_OPTION("token.endpoint.url")) == 0)
	{
		HttpUrl url = http_parse_url(value);

		if (!url.is_valid || url.has_credentials)
			server_refuse_value(
				name,
				"Give https://, a host, and any port and path. The client's id and secret go in a user mapping.");
	}
}

static const char *
text_in(const Value *answer, const char *name)
{
	const Value *member = value_member(answer, name);

	return member != NULL && (member->kind == VALUE_STRING || member->kind == VALUE_NUMBER)
			   ? pnstrdup(member->text, member->len)
			   : NULL;
}

static void
keep_token(const KafkaOptions *options, const char *value, double lifetime_s)
{
	TokenCache *cache = options->oauth;
	int64 lifetime_ms = Min(Max(lifetime_s, 1), SECS_PER_DAY) * 1000;
	StringInfoData strings;
	List *extensions = split_extensions(options_get(options, OAUTH_OPTION("extensions")));
	ListCell *cell;
	Token *token;

	initStringInfo(&strings);
	foreach (cell, list_concat(list_make2((char *) value,
										  (char *) options_get(options, OAUTH_OPTION("client.id"))),
							   extensions))
		appendBinaryStringInfo(&strings, lfirst(cell), strlen(lfirst(cell)) + 1);

	token = MemoryContextAlloc(GetMemoryChunkContext(cache), sizeof(Token) + strings.len);
	*token = (Token){sizeof(Token) + strings.len, unix_time_ms() + lifetime_ms,
					 list_length(extensions) / 2};
	memcpy(token->strings, strings.data, strings.len);
	if (cache->token != NULL)
		pfree(cache->token);
	cache->token = token;
	if (!cache->is_refused)
		cache->refusal_delay_ms = 0;
	cache->is_refused = false;
	cache->renew_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), lifetime_ms / 2);
}

/*
 * Puts a new token in the cache and returns NULL, or returns the problem.  Of a refusal only the
 * standard error code is shown, since the rest of the answer could repeat the secret.
 */
static const char *
fetch_token(const KafkaOptions *options)
{
	const char *url = options_get(options, OAUTH_OPTION("token.endpoint.url"));
	const char *id = options_get(options, OAUTH_OPTION("client.id"));
	const char *secret = options_get(options, OAUTH_OPTION("client.secret"));
	const char *scope = options_get(options, OAUTH_OPTION("scope"));
	const Value *body;
	HttpAnswer answer;

	if (url == NULL || id == NULL || secret == NULL)
		return "OAUTHBEARER needs the options \"sasl.oauthbearer.token.endpoint.url\", \"sasl.oauthbearer.client.id\" and \"sasl.oauthbearer.client.secret\"";
	answer = http_post(http_open(&(HttpSettings){
						   .user_info = psprintf("%s:%s", id, secret),
						   .ca_pem = options_get(options, "https.ca.pem"),
						   .ca_file = options_get(options, "https.ca.location"),
						   .timeout_ms = TIMEOUT_MS,
						   .max_body = MAX_ANSWER_BYTES,
					   }),
					   url,
					   psprintf("grant_type=client_credentials%s%s", scope ? "&scope=" : "",
								scope ? http_escape(scope) : ""));
	if (answer.status == 0)
		return psprintf("could not reach the token endpoint %s: %s", url, answer.problem);

	body = json_try_parse(answer.body);
	if (answer.status == 200 && text_in(body, "access_token") != NULL)
	{
		const char *expires_in = text_in(body, "expires_in");
		double lifetime_s = DEFAULT_LIFETIME_S;

		if (expires_in != NULL && !parse_real(expires_in, &lifetime_s, 0, NULL))
			return psprintf("the token endpoint %s gave an \"expires_in\" that is not a number",
							url);
		keep_token(options, text_in(body, "access_token"), lifetime_s);
		return NULL;
	}
	if (answer.status != 400 && answer.status != 401)
		return psprintf("the token endpoint %s gave no token (HTTP status %ld)", url,
						answer.status);
	return psprintf("the token endpoint %s refused the client's id, secret or scope (%.40s)", url,
					text_in(body, "error") ? text_in(body, "error") : "no reason given");
}

const Token *
oauth_token(const KafkaOptions *options, const char **problem)
{
	TokenCache *cache = options->oauth;

	*problem = NULL;
	if (cache == NULL)
		return NULL;
	if (GetCurrentTimestamp() >= cache->renew_at)
	{
		MemoryContext context =
			AllocSetContextCreate(CurrentMemoryContext, "lww token", ALLOCSET_SMALL_SIZES);
		MemoryContext outer = MemoryContextSwitchTo(context);
		const char *failure = fetch_token(options);

		if (failure != NULL)
			cache->renew_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), RETRY_AFTER_MS);
		strlcpy(cache->problem, failure != NULL ? failure : "the token has expired",
				sizeof(cache->problem));
		MemoryContextSwitchTo(outer);
		MemoryContextDelete(context);
	}
	if (cache->token != NULL && cache->token->expires_at_ms > unix_time_ms())
		return cache->token;
	*problem = cache->problem;
	return NULL;
}

void
oauth_note_refusal(const KafkaOptions *options)
{
	TokenCache *cache = options->oauth;
	TimestampTz soon;

	if (cache == NULL || cache->is_refused)
		return;
	cache->is_refused = true;
	soon = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), cache->refusal_delay_ms);
	cache->renew_at = Min(cache->renew_at, soon);
	cache->refusal_delay_ms =
		Min(Max(2 * cache->refusal_delay_ms, RETRY_AFTER_MS), MAX_REFUSAL_DELAY_MS);
}

bool
token_give(rd_kafka_t *client, const Token *token, char *error, size_t error_size)
{
	const char *strings[2 + 2 * MAX_EXTENSIONS] = {token->strings};

	for (int i = 1; i < 2 + 2 * token->nextensions; i++)
		strings[i] = strings[i - 1] + strlen(strings[i - 1]) + 1;
	return rd_kafka_oauthbearer_set_token(client, strings[0], token->expires_at_ms, strings[1],
										  strings + 2, 2 * token->nextensions, error,
										  error_size) == RD_KAFKA_RESP_ERR_NO_ERROR;
}
