/*
 * oauth.h
 *		Tokens for SASL OAUTHBEARER, by OAuth's grant of client credentials.
 *
 * librdkafka can fetch them only if it was built with libcurl, which Debian's is not.  So the main
 * thread fetches each, and hands it to the clients.
 */
#ifndef LWW_OAUTH_H
#define LWW_OAUTH_H

#include "kafka/options.h"

#define OAUTH_OPTION(name) "sasl.oauthbearer." name

/* One block, which may be copied whole. */
typedef struct Token
{
	size_t size;
	int64 expires_at_ms; /* since 1970 */
	int nextensions;

	/* Each terminated: the token, the client's id, and each extension's name and value. */
	char strings[FLEXIBLE_ARRAY_MEMBER];
} Token;

/* Keeps the token of one set of options, in the current memory context. */
extern struct OAuth *oauth_create(void);
extern void oauth_check_option(const char *name, const char *value);

/*
 * A token that is good until the next call; or NULL, with the problem if these options need one.
 * It may wait a few seconds for the endpoint, interruptibly.
 */
extern const Token *oauth_token(const KafkaOptions *options, const char **problem);

/* A broker has refused a sign-in.  If that was by token, another is fetched before long. */
extern void oauth_note_refusal(const KafkaOptions *options);

/* For any thread. */
extern bool token_give(rd_kafka_t *client, const Token *token, char *error, size_t error_size);

#endif
