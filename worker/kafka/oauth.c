/*
 * oauth.c
 *		Fetches tokens, and keeps each for the first half of its life, unless it is refused.
 *
 * librdkafka asks for a new one when four fifths of that have gone, so it never gets the same again
 * unless the endpoint is down.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "decode/decode.h"
#include "kafka/oauth.h"
#include "registry/http.h"

#define TIMEOUT_MS 3000
#define MAX_ANSWER_BYTES (256 * 1024)
#define MAX_EXTENSIONS 16
#define DEFAULT_LIFETIME_S 300

/* The worker's other sinks wait while we do, so an endpoint that fails is not asked too often. */
#define RETRY_AFTER_MS 5000

/* Tokens may be rationed, so those that the brokers refuse are replaced ever more slowly. */
#define MAX_REFUSAL_DELAY_MS 300000

typedef struct OAuth
{
	MemoryContext context;
	Token *token;
	TimestampTz renew_at;
	bool is_refused;
	int refusal_delay_ms;
	char problem[512];
} OAuth;

OAuth *
oauth_create(void)
{
	OAuth *oauth = palloc0(sizeof(OAuth));

	oauth->context = CurrentMemoryContext;
	return oauth;
}

static int64
unix_time_ms(void)
{
	return (GetCurrentTimestamp() + UNIX_TO_POSTGRES_USECS) / 1000;
}

/* From "name=value,name=value", a List of names and values by turns.  False if it is not that. */
static bool
split_extensions(const char *text, List **parts)
{
	char *rest = text != NULL && text[0] != '\0' ? pstrdup(text) : NULL;

	for (*parts = NIL; rest != NULL;)
	{
		char *value = strsep(&rest, ",");
		char *name = strsep(&value, "=");

		if (value == NULL)
			return false;
		*parts = lappend(lappend(*parts, name + strspn(name, " ")), value);
	}
	return list_length(*parts) <= 2 * MAX_EXTENSIONS;
}

void
oauth_check_option(const char *name, const char *value)
{
	const char *hint = NULL;
	List *parts;

	if (strcmp(name, OAUTH_OPTION("method")) == 0 && pg_strcasecmp(value, "oidc") != 0)
		hint = "The only method is \"oidc\".";
	if (strcmp(name, OAUTH_OPTION("extensions")) == 0 && !split_extensions(value, &parts))
		hint = "Write them as name=value,name=value.";
	if (strcmp(name, OAUTH_OPTION("token.endpoint.url")) == 0 &&
		((strncmp(value, "http://", 7) != 0 && strncmp(value, "https://", 8) != 0) ||
		 strchr(value, '@') != NULL))
		hint =
			"Give https://, a host, and any port and path. The client's id and secret go in a user mapping.";
	if (hint != NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				errmsg("invalid value for option \"%s\"", name), errhint("%s", hint),
				errhidestmt(true));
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
keep_token(const KafkaOptions *options, const char *value, const char *expires_in)
{
	OAuth *oauth = options->oauth;
	int64 lifetime_s = expires_in != NULL ? strtoll(expires_in, NULL, 10) : DEFAULT_LIFETIME_S;
	int64 lifetime_ms = Min(Max(lifetime_s, 1), SECS_PER_DAY) * 1000;
	StringInfoData strings;
	List *extensions;
	ListCell *cell;
	Token *token;

	split_extensions(options_get(options, OAUTH_OPTION("extensions")), &extensions);
	initStringInfo(&strings);
	foreach (cell, list_concat(list_make2((char *) value,
										  (char *) options_get(options, OAUTH_OPTION("client.id"))),
							   extensions))
		appendBinaryStringInfo(&strings, lfirst(cell), strlen(lfirst(cell)) + 1);

	token = MemoryContextAlloc(oauth->context, sizeof(Token) + strings.len);
	*token = (Token){sizeof(Token) + strings.len, unix_time_ms() + lifetime_ms,
					 Min(list_length(extensions) / 2, MAX_EXTENSIONS)};
	memcpy(token->strings, strings.data, strings.len);
	if (oauth->token != NULL)
		pfree(oauth->token);
	oauth->token = token;
	if (!oauth->is_refused)
		oauth->refusal_delay_ms = 0;
	oauth->is_refused = false;
	oauth->renew_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), lifetime_ms / 2);
}

/* Returns the problem, or NULL.  Of a refusal only OAuth's own code is shown. */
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
		keep_token(options, text_in(body, "access_token"), text_in(body, "expires_in"));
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
	OAuth *oauth = options->oauth;

	*problem = NULL;
	if (oauth == NULL)
		return NULL;
	if (GetCurrentTimestamp() >= oauth->renew_at)
	{
		MemoryContext context =
			AllocSetContextCreate(CurrentMemoryContext, "lww token", ALLOCSET_SMALL_SIZES);
		MemoryContext outer = MemoryContextSwitchTo(context);
		const char *failure = fetch_token(options);

		if (failure != NULL)
			oauth->renew_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), RETRY_AFTER_MS);
		strlcpy(oauth->problem, failure != NULL ? failure : "the token has expired",
				sizeof(oauth->problem));
		MemoryContextSwitchTo(outer);
		MemoryContextDelete(context);
	}
	if (oauth->token != NULL && oauth->token->expires_at_ms > unix_time_ms())
		return oauth->token;
	*problem = oauth->problem;
	return NULL;
}

void
oauth_note_refusal(const KafkaOptions *options)
{
	OAuth *oauth = options->oauth;
	TimestampTz soon;

	if (oauth == NULL || oauth->is_refused)
		return;
	oauth->is_refused = true;
	soon = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), oauth->refusal_delay_ms);
	oauth->renew_at = Min(oauth->renew_at, soon);
	oauth->refusal_delay_ms =
		Min(Max(2 * oauth->refusal_delay_ms, RETRY_AFTER_MS), MAX_REFUSAL_DELAY_MS);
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
