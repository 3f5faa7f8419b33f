/*
 * http.h
 *		Requests with libcurl, which a cancel or a shutdown interrupts.
 *
 * Only the URL that is given is contacted: no proxy is used, and no redirect is followed.
 */
#ifndef LWW_HTTP_H
#define LWW_HTTP_H

#include "decode/record.h"

/* Those that are not wanted are NULL. */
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
	char *problem; /* why not */
	bool timed_out;
	bool too_large;
} HttpAnswer;

typedef struct HttpClient HttpClient;

/* It keeps its connections until the current memory context goes. */
extern HttpClient *http_open(const HttpSettings *settings);
extern HttpAnswer http_get(HttpClient *client, const char *url);

/* From then on the client only posts. */
extern HttpAnswer http_post(HttpClient *client, const char *url, const char *form);

/* Fit to be one part of a path. */
extern char *http_escape(const char *text);

#endif
