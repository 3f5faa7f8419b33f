/*
 * token.h
 *		An OAuth token, and the cache that holds one for a set of options.  oauth.c fills both.
 */
#ifndef LWW_TOKEN_H
#define LWW_TOKEN_H

#include "datatype/timestamp.h"

/* A token holds no pointers, so it can be copied to another thread as "size" bytes. */
typedef struct Token
{
	size_t size;
	int64 expires_at_ms; /* since 1970 */
	int nextensions;

	/* C strings, end to end: the token, the client's id, and each extension's name and value. */
	char strings[FLEXIBLE_ARRAY_MEMBER];
} Token;

/* An empty cache is all zeroes.  Its token is allocated in the memory context of the cache. */
typedef struct TokenCache
{
	Token *token;
	TimestampTz renew_at;
	bool is_refused;      /* a broker has refused this token */
	int refusal_delay_ms; /* how long to wait before replacing the next one that is refused */
	char problem[512];    /* what to report if there is no valid token */
} TokenCache;

#endif
