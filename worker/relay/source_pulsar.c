/*
 * source_pulsar.c
 *		A Shared or Key_Shared subscription to a Pulsar topic.
 */
#include "postgres_fe.h"

#include <pthread.h>

#include <pulsar/c/authentication.h>
#include <pulsar/c/client.h>

#include "source.h"

#define REQUEST_SECONDS 10

/* The client cannot ask for a subscription's backlog, so silence must stand for an empty one. */
#define SILENCE_MS 3000

static pulsar_client_t *client;
static pulsar_consumer_t *consumer;
static int64 heard_at;

/* Of the messages that are not acknowledged yet, oldest first: at most two batches. */
static pulsar_message_id_t **receipts;
static int nreceipts;

/* The client's results say little, and its log, which its own threads write, too much. */
static pthread_mutex_t complaint_mutex = PTHREAD_MUTEX_INITIALIZER;
static char complaint[512];

static bool
is_complaint(pulsar_logger_level_t level, void *arg)
{
	return level >= pulsar_WARN;
}

/* A line starts with the connection's addresses, which differ at each attempt. */
static void
keep_first_complaint(pulsar_logger_level_t level, const char *file, int line, const char *text,
					 void *arg)
{
	const char *past_addresses = text[0] == '[' ? strstr(text, "] ") : NULL;

	pthread_mutex_lock(&complaint_mutex);
	if (complaint[0] == '\0')
		strlcpy(complaint, past_addresses != NULL ? past_addresses + 2 : text, sizeof(complaint));
	pthread_mutex_unlock(&complaint_mutex);
}

static bool
fail_to_subscribe(pulsar_result result)
{
	bool was_cut_off;

	/* A broker that refuses a sign-in may close the connection before it has said so. */
	pthread_mutex_lock(&complaint_mutex);
	was_cut_off = strstr(complaint, "Connection closed") != NULL;
	fail(
		"could not subscribe to topic \"%s\" at %s: %s. %s", options.queue, options.source,
		pulsar_result_str(result),
		was_cut_off
			? "The broker closed the connection, as it does for a wrong token, or where the URL is wrong about TLS."
			: complaint);
	pthread_mutex_unlock(&complaint_mutex);
	return false;
}

static void
create_client(const char *token)
{
	pulsar_client_configuration_t *settings = pulsar_client_configuration_create();

	pulsar_client_configuration_set_logger_t(
		settings, (pulsar_logger_t){NULL, is_complaint, keep_first_complaint});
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
	client = pulsar_client_create(options.source, settings);
	pulsar_client_configuration_free(settings);
}

static bool
subscribe(void)
{
	pulsar_consumer_configuration_t *settings = pulsar_consumer_configuration_create();
	char *name = options.subscription != NULL ? pg_strdup(options.subscription)
											  : psprintf("lww_relay.%s", options.sink);
	pulsar_result result;

	pulsar_consumer_configuration_set_consumer_type(
		settings, options.key_shared ? pulsar_ConsumerKeyShared : pulsar_ConsumerShared);
	pulsar_consumer_set_subscription_initial_position(settings, initial_position_earliest);
	pulsar_consumer_configuration_set_receiver_queue_size(settings, options.batch_size);
	result = pulsar_client_subscribe(client, options.queue, name, settings, &consumer);
	pulsar_consumer_configuration_free(settings);
	free(name);
	return result == pulsar_result_Ok || fail_to_subscribe(result);
}

/* Of the name or the bracketed IPv6 address that starts there; 0 if there is neither. */
static size_t
length_of_host(const char *at)
{
	size_t len = 0;

	if (at[0] == '[')
	{
		len = strspn(at + 1, "0123456789abcdefABCDEF:.");
		return len > 0 && at[len + 1] == ']' ? len + 2 : 0;
	}
	while (isalnum((unsigned char) at[len]) || (at[len] != '\0' && strchr(".-_", at[len]) != NULL))
		len++;
	return len;
}

/* The client meets a URL that it cannot parse with a C++ exception, which would abort us. */
static bool
check_url(void)
{
	const char *at = strstr(options.source, "://") + strlen("://");

	do
	{
		size_t host = length_of_host(at);
		long port = 1;
		char *end = (char *) at + host;

		if (*end == ':' && isdigit((unsigned char) end[1]))
			port = strtol(end + 1, &end, 10);
		if (host == 0 || port < 1 || port > PG_UINT16_MAX ||
			(*end != ',' && *end != '\0' && strcmp(end, "/") != 0))
			return fail("the URL is not of the form pulsar://HOST:PORT");
		at = end;
	} while (*at++ == ',');
	return true;
}

static bool
pulsar_open(void)
{
	char *token;

	if (!check_url() || !source_password(&token))
		return false;
	pthread_mutex_lock(&complaint_mutex);
	complaint[0] = '\0';
	pthread_mutex_unlock(&complaint_mutex);
	create_client(token);
	free(token);
	receipts = pg_malloc(2 * options.batch_size * sizeof(*receipts));
	if (!subscribe())
		return false;
	heard_at = now_ms();
	return true;
}

/* Closing the consumer sends the acknowledgements that the client has been holding back. */
static void
pulsar_close(void)
{
	while (nreceipts > 0)
		pulsar_message_id_free(receipts[--nreceipts]);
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
	free(receipts);
	receipts = NULL;
	consumer = NULL;
	client = NULL;
}

/*
 * An id reads "(ledger,entry,partition,place in its batch)", after the first chunk's if there are
 * chunks.  The offset is the digits of three of those, so it grows within a partition.
 */
static void
set_place(Message *message, pulsar_message_id_t *id)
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
	message.time_ms = event_time != 0 ? event_time : pulsar_message_get_publish_timestamp(received);
	receipts[nreceipts] = pulsar_message_get_message_id(received);
	set_place(&message, receipts[nreceipts++]);
	batch_add(batch, &message);
	pulsar_string_map_free(properties);
}

static bool
pulsar_fetch(Batch *batch, bool may_wait)
{
	for (; !batch_is_full(batch); may_wait = false)
	{
		pulsar_message_t *received;
		pulsar_result result = pulsar_consumer_receive_with_timeout(consumer, &received,
																	may_wait ? SOURCE_WAIT_MS : 0);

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
			result = pulsar_consumer_acknowledge_id(consumer, receipts[i]);
		pulsar_message_id_free(receipts[i]);
	}
	nreceipts -= count;
	memmove(receipts, receipts + count, nreceipts * sizeof(*receipts));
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

const Source pulsar_source = {
	.batch_size = 2000,
	.needs_queue = true,
	.signs_in = true,
	.subscribes = true,
	.open = pulsar_open,
	.close = pulsar_close,
	.fetch = pulsar_fetch,
	.check_empty = pulsar_check_empty,
	.acknowledge = pulsar_acknowledge,
};
