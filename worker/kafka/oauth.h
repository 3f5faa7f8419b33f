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

/* Raises if one of the options for OAuth cannot have this value. */
extern void oauth_check_option(const char *name, const char *value);

/*
 * Returns a token that stays valid until the next call.  Returns NULL if there is none, and then
 * sets *problem if these options need one.  It may wait a few seconds for the endpoint; a cancel
 * interrupts that.
 */
extern const Token *oauth_token(const KafkaOptions *options, const char **problem);

/* A broker has refused a sign-in.  If that was by token, another is fetched before long. */
extern void oauth_note_refusal(const KafkaOptions *options);

/* Hands the token to the client.  It calls nothing of PostgreSQL, so any thread may call it. */
extern bool token_give(rd_kafka_t *client, const Token *token, char *error, size_t error_size);

#endif
