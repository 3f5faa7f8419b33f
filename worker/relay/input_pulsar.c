/*
 * input_pulsar.c
 *		A Shared or Key_Shared subscription to a Pulsar topic.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include <curl/curl.h>
#include <pulsar/c/authentication.h>
#include <pulsar/c/client.h>

#include "common/logging.h"
#include "common/string.h"

#include "database.h"
#include "input.h"

#define REQUEST_SECONDS 10

/* The client cannot ask for a subscription's backlog, so after this long a silence we call it
 * empty. */
#define SILENCE_MS 3000

static pulsar_client_t *client;
static pulsar_consumer_t *consumer;
static int64 heard_at;

/* The ids of the messages that are not acknowledged yet, oldest first: at most two batches. */
static pulsar_message_id_t **held_ids;
static int nheld;

/*
 * The client's result codes do not name the cause of a failure, so we keep the first warning that
 * it logs.  Its own threads write the log, hence the mutex.
 */
static pthread_mutex_t warning_mutex = PTHREAD_MUTEX_INITIALIZER;
static char first_warning[512];

static bool
is_warning(pulsar_logger_level_t level, void *arg)
{
	return level >= pulsar_WARN;
}

/* We drop the connection's addresses from the start of the line, since they differ each time. */
static void
keep_first_warning(pulsar_logger_level_t level, const char *file, int line, const char *text,
				   void *arg)
{
	const char *past_addresses = text[0] == '[' ? strstr(text, "] ") : NULL;

	pthread_mutex_lock(&warning_mutex);
	if (first_warning[0] == '\0')
		strlcpy(first_warning, past_addresses != NULL ? past_addresses + 2 : text,
				sizeof(first_warning));
	pthread_mutex_unlock(&warning_mutex);
}

static bool
fail_to_subscribe(pulsar_result result)
{
	bool was_cut_off;

	/* A broker that refuses a sign-in may close the connection before it has said so. */
	pthread_mutex_lock(&warning_mutex);
	was_cut_off = strstr(first_warning, "Connection closed") != NULL;
	fail(
		"could not subscribe to topic \"%s\" at %s: %s. %s", options.queue, options.input,
		pulsar_result_str(result),
		was_cut_off
			? "The broker closed the connection, as it does for a wrong token, or where the URL is wrong about TLS."
			: first_warning);
	pthread_mutex_unlock(&warning_mutex);
	return false;
}

static void
create_client(const char *url, const char *token)
{
	pulsar_client_configuration_t *settings = pulsar_client_configuration_create();

	pulsar_client_configuration_set_logger_t(
		settings, (pulsar_logger_t){NULL, is_warning, keep_first_warning});
	pulsar_client_configuration_set_operation_timeout_seconds(settings, REQUEST_SECONDS);
	pulsar_client_configuration_set_validate_hostname(settings, true);
	if (options.ca_file != NULL)
		pulsar_client_configuration_set_tls_trust_certs_file_path(settings, options.ca_file);
	if (options.cert_file != NULL)
	{
		pulsar_client_configuration_set_tls_certificate_file_path(settings, options.cert_file);
		pulsar_client_configuration_set_tls_private_key_file_path(settings, options.key_file);
	}
	if (token != NULL)
	{
		pulsar_authentication_t *authentication = pulsar_authentication_token_create(token);

		pulsar_client_configuration_set_auth(settings, authentication);
		pulsar_authentication_free(authentication);
	}
	client = pulsar_client_create(url, settings);
	pulsar_client_configuration_free(settings);
}

/*
 * The consumers of a subscription share its messages out, so each sink must have its own.  The name
 * is settled at the start, while the database is open and idle.
 */
static bool
name_subscription(void)
{
	char *database;

	if (options.subscription != NULL)
		return true;
	if ((database = database_identity()) == NULL)
		return false;
	options.subscription = psprintf("lww_relay.%s.%s", options.sink, database);
	free(database);
	pg_log_info("the subscription is \"%s\"", options.subscription);
	return true;
}

static bool
subscribe(void)
{
	pulsar_consumer_configuration_t *settings = pulsar_consumer_configuration_create();
	pulsar_result result;

	pulsar_consumer_configuration_set_consumer_type(
		settings, options.key_shared ? pulsar_ConsumerKeyShared : pulsar_ConsumerShared);
	pulsar_consumer_set_subscription_initial_position(settings, initial_position_earliest);
	pulsar_consumer_configuration_set_receiver_queue_size(settings, options.batch_size);
	result =
		pulsar_client_subscribe(client, options.queue, options.subscription, settings, &consumer);
	pulsar_consumer_configuration_free(settings);
	return result == pulsar_result_Ok || fail_to_subscribe(result);
}

/* Appends "HOST:PORT" or "HOST" as libcurl reads it.  Returns false if the text has anything else.
 */
static bool
append_address(StringInfo out, const char *scheme, const char *address)
{
	CURLU *url = curl_url();
	char *text = psprintf("%s://%s", scheme, address);
	char *host = NULL;
	char *port = NULL;
	bool ok = strpbrk(address, "/?#@;") == NULL &&
			  curl_url_set(url, CURLUPART_URL, text, CURLU_NON_SUPPORT_SCHEME) == CURLUE_OK &&
			  curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK;

	if (ok)
		appendStringInfoString(out, host);
	if (ok && curl_url_get(url, CURLUPART_PORT, &port, 0) == CURLUE_OK)
		appendStringInfo(out, ":%s", port);
	curl_free(host);
	curl_free(port);
	curl_url_cleanup(url);
	free(text);
	return ok;
}

/*
 * The client throws a C++ exception at a URL that it cannot parse, which would abort us.  So it
 * gets one that we have put together from checked parts.  A URL can name several brokers, with
 * commas between them.  Returns NULL after fail(); the caller frees the result.
 */
static char *
checked_url(void)
{
	char *copy = pg_strdup(options.input);
	char *rest = copy;
	const char *scheme;
	StringInfoData url;
	bool ok = true;

	if (pg_str_endswith(copy, "/") && !pg_str_endswith(copy, "//"))
		copy[strlen(copy) - 1] = '\0';
	scheme = strsep(&rest, ":");
	initStringInfo(&url);
	appendStringInfo(&url, "%s://", scheme);
	for (rest += strlen("//"); ok && rest != NULL;)
	{
		ok = append_address(&url, scheme, strsep(&rest, ","));
		if (rest != NULL)
			appendStringInfoChar(&url, ',');
	}
	free(copy);
	if (ok)
		return url.data;
	free(url.data);
	fail("the URL is not of the form pulsar://HOST:PORT");
	return NULL;
}

static bool
pulsar_open(void)
{
	char *url = checked_url();
	char *token;

	if (url == NULL || !options_read_password(&token))
	{
		free(url);
		return false;
	}
	pthread_mutex_lock(&warning_mutex);
	first_warning[0] = '\0';
	pthread_mutex_unlock(&warning_mutex);
	create_client(url, token);
	free(url);
	free(token);
	held_ids = pg_malloc(2 * options.batch_size * sizeof(*held_ids));
	if (!name_subscription() || !subscribe())
		return false;
	heard_at = now_ms();
	return true;
}

/* Closing the consumer sends the acknowledgements that the client has been holding back. */
static void
pulsar_close(void)
{
	while (nheld > 0)
		pulsar_message_id_free(held_ids[--nheld]);
	if (consumer != NULL)
	{
		pulsar_consumer_close(consumer);
		pulsar_consumer_free(consumer);
	}
	if (client != NULL)
	{
		pulsar_client_close(client);
		pulsar_client_free(client);
	}
	free(held_ids);
	held_ids = NULL;
	consumer = NULL;
	client = NULL;
}

/*
 * The client gives the parts of an id only as text: "(ledger,entry,partition,index in its batch)".
 * A chunked message has two such groups, and we take the last.  The offset is the digits of ledger,
 * entry and index joined together, so it grows within a partition.
 */
static void
set_partition_and_offset(Message *message, pulsar_message_id_t *id)
{
	char *text = pulsar_message_id_str(id);
	char *at = strrchr(text, '(');
	long long parts[4] = {-1, -1, -1, -1};
	char digits[64];

	for (size_t i = 0; at != NULL && *at != '\0' && i < lengthof(parts); i++)
		parts[i] = strtoll(at + 1, &at, 10);
	free(text);
	if (parts[0] < 0)
		return;
	message->partition = Max(parts[2], 0);
	snprintf(digits, sizeof(digits), "%lld%010lld%07lld", parts[0], parts[1], Max(parts[3], 0));
	message_set_offset(message, digits);
}

static void
take_message(Batch *batch, pulsar_message_t *received)
{
	pulsar_string_map_t *properties = pulsar_message_get_properties(received);
	uint64 event_time = pulsar_message_get_event_timestamp(received);
	Message message = MESSAGE_OF(options.queue);

	/* An empty payload is Pulsar's own way to delete a key. */
	if (pulsar_message_get_length(received) > 0)
		message.value =
			(Bytes){pulsar_message_get_data(received), pulsar_message_get_length(received)};
	if (pulsar_message_has_partition_key(received))
		message.key = bytes_of_text(pulsar_message_get_partitionKey(received));
	for (int i = 0; i < pulsar_string_map_size(properties); i++)
		message_add_header(&message, bytes_of_text(pulsar_string_map_get_key(properties, i)),
						   bytes_of_text(pulsar_string_map_get_value(properties, i)));
	message_set_time_ms(&message, event_time != 0 ? event_time
												  : pulsar_message_get_publish_timestamp(received));
	held_ids[nheld] = pulsar_message_get_message_id(received);
	set_partition_and_offset(&message, held_ids[nheld++]);
	batch_add(batch, &message);
	pulsar_string_map_free(properties);
}

static bool
pulsar_fetch(Batch *batch, bool may_wait)
{
	for (; !batch_is_full(batch); may_wait = false)
	{
		pulsar_message_t *received;
		pulsar_result result =
			pulsar_consumer_receive_with_timeout(consumer, &received, may_wait ? INPUT_WAIT_MS : 0);

		if (result == pulsar_result_Timeout)
			return pulsar_consumer_is_connected(consumer) ||
				   fail("the connection to Pulsar was lost");
		if (result != pulsar_result_Ok)
			return fail("could not read from Pulsar: %s", pulsar_result_str(result));
		take_message(batch, received);
		pulsar_message_free(received);
		heard_at = now_ms();
	}
	return true;
}

static bool
pulsar_acknowledge(int count)
{
	pulsar_result result = pulsar_result_Ok;

	for (int i = 0; i < count; i++)
	{
		if (result == pulsar_result_Ok)
			result = pulsar_consumer_acknowledge_id(consumer, held_ids[i]);
		pulsar_message_id_free(held_ids[i]);
	}
	nheld -= count;
	memmove(held_ids, held_ids + count, nheld * sizeof(*held_ids));
	heard_at = now_ms();
	return result == pulsar_result_Ok ||
		   fail("could not acknowledge to Pulsar: %s", pulsar_result_str(result));
}

static bool
pulsar_check_empty(bool *is_empty)
{
	*is_empty = now_ms() - heard_at >= SILENCE_MS;
	return true;
}

const Input pulsar_input = {
	.batch_size = 2000,
	.needs_queue = true,
	.takes_credentials = true,
	.takes_subscription = true,
	.open = pulsar_open,
	.close = pulsar_close,
	.fetch = pulsar_fetch,
	.check_empty = pulsar_check_empty,
	.acknowledge = pulsar_acknowledge,
};
