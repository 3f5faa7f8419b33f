/*
 * http.h
 *		Requests with libcurl, which a cancel or a shutdown interrupts.
 *
 * Only the URL that is given is contacted: no proxy is used, and no redirect is followed.
 */
#ifndef LWW_HTTP_H
#define LWW_HTTP_H

#include "decode/record.h"

/* A string that is not wanted is NULL. */
typedef struct HttpSettings
{
	const char *user_info; /* "user:password" */
	const char *token;
	const char *ca_pem;
	const char *ca_file;
	const char *certificate_pem;
	const char *key_pem;
	const char *key_password;
	long timeout_ms;
	size_t max_body;
} HttpSettings;

typedef struct HttpAnswer
{
	long status; /* 0 if there was no answer */
	Bytes body;
	char *problem; /* why there was no answer */
	bool timed_out;
	bool too_large;
} HttpAnswer;

/* What libcurl finds in a URL.  If it is not valid, the other fields are false too. */
typedef struct HttpUrl
{
	bool is_valid; /* it is well formed, and starts with http:// or https:// */
	bool uses_tls;
	bool is_loopback;
	bool has_credentials;
	bool has_query; /* or a fragment; a path cannot be appended to either */
} HttpUrl;

typedef struct HttpClient HttpClient;

/* The client keeps its connections open until the current memory context is reset. */
extern HttpClient *http_open(const HttpSettings *settings);
extern HttpAnswer http_get(HttpClient *client, const char *url);

/* After this the client must not be used for http_get, since libcurl remembers the form. */
extern HttpAnswer http_post(HttpClient *client, const char *url, const char *form);

extern HttpUrl http_parse_url(const char *text);

/* Percent-encodes text for use as one segment of a path, or as a value in a form. */
extern char *http_escape(const char *text);

#endif
