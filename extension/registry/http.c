/*
 * http.c
 *		Requests with libcurl, which a cancel or a shutdown interrupts.
 *
 * We use libcurl's multi interface, which never blocks, and check for interrupts between its
 * calls.  So an error never jumps out of one of libcurl's functions.
 */
#include "postgres.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <pthread.h>
#include <signal.h>

#include "common/string.h"
#include "miscadmin.h"
#include "port/pg_bswap.h"
#include "utils/wait_event.h"

#include "compat.h"
#include "registry/http.h"
#include "wait_events.h"

#define POLL_MS 50

struct HttpClient
{
	CURLM *multi;
	CURL *easy;
	MemoryContextCallback close;
	char error[CURL_ERROR_SIZE];

	/* A callback of libcurl fills this.  It must not raise an error, so it uses malloc. */
	char *body;
	size_t len;
	size_t max_body;
};

static size_t
take_body(char *data, size_t unit, size_t len, void *arg)
{
	HttpClient *client = arg;
	char *grown =
		client->len + len <= client->max_body ? realloc(client->body, client->len + len + 1) : NULL;

	if (grown != NULL)
	{
		client->body = grown;
		memcpy(grown + client->len, data, len);
	}
	client->len += len;
	return grown != NULL ? len : 0;
}

static void
http_close(void *arg)
{
	HttpClient *client = arg;

	curl_easy_cleanup(client->easy);
	curl_multi_cleanup(client->multi);
	free(client->body);
}

static void
set_pem(CURL *easy, CURLoption option, const char *pem)
{
	struct curl_blob blob = {(void *) pem, pem != NULL ? strlen(pem) : 0, CURL_BLOB_COPY};

	if (pem != NULL && curl_easy_setopt(easy, option, &blob) != CURLE_OK)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE),
				errmsg("this libcurl cannot take a certificate or a key as text"),
				errhint("Use one that is built with OpenSSL."));
}

static void
set_identity(CURL *easy, const HttpSettings *settings)
{
	curl_easy_setopt(easy, CURLOPT_HTTPAUTH,
					 settings->token != NULL ? CURLAUTH_BEARER : CURLAUTH_BASIC);
	curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, settings->token);
	curl_easy_setopt(easy, CURLOPT_USERPWD, settings->user_info);
	curl_easy_setopt(easy, CURLOPT_KEYPASSWD,
					 settings->key_password != NULL ? settings->key_password : "");
	set_pem(easy, CURLOPT_SSLCERT_BLOB, settings->certificate_pem);
	set_pem(easy, CURLOPT_SSLKEY_BLOB, settings->key_pem);
	set_pem(easy, CURLOPT_CAINFO_BLOB, settings->ca_pem);

	/* If an authority is given, the system's authorities are not trusted. */
	if (settings->ca_pem != NULL || settings->ca_file != NULL)
	{
		curl_easy_setopt(easy, CURLOPT_CAINFO, settings->ca_file);
		curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	}
}

HttpClient *
http_open(const HttpSettings *settings)
{
	HttpClient *client = palloc(sizeof(HttpClient));
	CURL *easy = curl_easy_init();

	*client =
		(HttpClient){curl_multi_init(), easy, {http_close, client}, .max_body = settings->max_body};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &client->close);
	if (client->multi == NULL || easy == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("could not start libcurl"));

	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_PROXY, "");
	curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, "lww_sink");
	curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, settings->timeout_ms);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, client->error);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(easy, CURLOPT_WRITEDATA, client);
#if LIBCURL_VERSION_NUM >= 0x075700
	/* Without this, abandoning a request would wait until the lookup of its host has ended. */
	curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
	set_identity(easy, settings);
	return client;
}

/* libcurl may start a thread to look up a name, and that must not take our signals. */
static bool
advance(HttpClient *client)
{
	sigset_t all;
	sigset_t before;
	int running = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	curl_multi_perform(client->multi, &running);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return running > 0;
}

static CURLcode
transfer(HttpClient *client)
{
	const CURLMsg *done;

	while (advance(client))
	{
		pgstat_report_wait_start(wait_event_of(WAIT_HTTP));
		curl_multi_poll(client->multi, NULL, 0, POLL_MS, NULL);
		pgstat_report_wait_end();
		CHECK_FOR_INTERRUPTS();
	}
	done = curl_multi_info_read(client->multi, &(int){0});
	return done != NULL ? done->data.result : CURLE_FAILED_INIT;
}

HttpAnswer
http_get(HttpClient *client, const char *url)
{
	volatile CURLcode result = CURLE_FAILED_INIT;
	HttpAnswer answer = {0};

	client->len = 0;
	client->error[0] = '\0';
	curl_easy_setopt(client->easy, CURLOPT_URL, url);
	curl_multi_add_handle(client->multi, client->easy);
	PG_TRY();
	{
		result = transfer(client);
	}
	PG_FINALLY();
	{
		curl_multi_remove_handle(client->multi, client->easy);
	}
	PG_END_TRY();

	if (result == CURLE_OK)
	{
		curl_easy_getinfo(client->easy, CURLINFO_RESPONSE_CODE, &answer.status);
		answer.body = bytes_copy((Bytes){client->len > 0 ? client->body : "", client->len});
		return answer;
	}
	answer.problem =
		pg_clean_ascii(client->error[0] != '\0' ? client->error : curl_easy_strerror(result), 0);
	answer.timed_out = result == CURLE_OPERATION_TIMEDOUT;
	answer.too_large = client->len > client->max_body;
	return answer;
}

HttpAnswer
http_post(HttpClient *client, const char *url, const char *form)
{
	curl_easy_setopt(client->easy, CURLOPT_COPYPOSTFIELDS, form);
	return http_get(client, url);
}

/* Copies a string of libcurl's into the current memory context, and frees it. */
static char *
take_string(char *string)
{
	char *copy = string != NULL ? pstrdup(string) : NULL;

	curl_free(string);
	return copy;
}

/* Returns NULL if the URL has no such part. */
static char *
url_part(CURLU *url, CURLUPart part)
{
	char *text = NULL;

	curl_url_get(url, part, &text, 0);
	return take_string(text);
}

/* libcurl has put a numeric address in its usual form, and resolves "localhost" by itself. */
static bool
is_loopback(const char *host)
{
	struct in_addr address;

	if (inet_pton(AF_INET, host, &address) == 1)
		return pg_ntoh32(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return pg_strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0;
}

HttpUrl
http_parse_url(const char *text)
{
	CURLU *url = curl_url();
	const char *scheme = curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK
							 ? url_part(url, CURLUPART_SCHEME)
							 : "";
	HttpUrl result = {0};

	if (strcmp(scheme, "http") == 0 || strcmp(scheme, "https") == 0)
		result = (HttpUrl){
			.is_valid = true,
			.uses_tls = strcmp(scheme, "https") == 0,
			.is_loopback = is_loopback(url_part(url, CURLUPART_HOST)),
			.has_credentials =
				url_part(url, CURLUPART_USER) != NULL || url_part(url, CURLUPART_PASSWORD) != NULL,
			.has_query =
				url_part(url, CURLUPART_QUERY) != NULL || url_part(url, CURLUPART_FRAGMENT) != NULL,
		};
	curl_url_cleanup(url);
	return result;
}

char *
http_escape(const char *text)
{
	char *escaped;

	/* libcurl leaves dots as they are, but a server would take these two for steps in the path. */
	if (strcmp(text, ".") == 0 || strcmp(text, "..") == 0)
		return pstrdup(text[1] == '\0' ? "%2E" : "%2E%2E");
	if ((escaped = take_string(curl_easy_escape(NULL, text, 0))) == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	return escaped;
}
