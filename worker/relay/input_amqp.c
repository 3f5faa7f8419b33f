/*
 * input_amqp.c
 *		A RabbitMQ queue.
 *
 * A delivery tag counts within one channel, and starts again with the next.  So it serves to
 * acknowledge, and is not given as the offset, where someone could take it for a version.
 */
#include "postgres_fe.h"

#include <sys/time.h>

#include <amqp.h>
#include <amqp_ssl_socket.h>
#include <amqp_tcp_socket.h>
#include <openssl/ssl.h>

#include "common/shortest_dec.h"

#include "input.h"

#define CHANNEL 1
#define HEARTBEAT_SECONDS 30 /* unless the broker asks for less */
#define REQUEST_SECONDS 10

/* A count of seconds that is taken for milliseconds gives a time in 1970. */
#define START_OF_1971_MS INT64CONST(31536000000)

static amqp_connection_state_t connection;
static bool is_healthy;
static uint64 acknowledged_tag;
static int64 heartbeat_sent_at;

static Bytes
bytes_of_amqp(amqp_bytes_t bytes)
{
	return (Bytes){bytes.len > 0 ? bytes.bytes : "", bytes.len};
}

static bool
check_status(int status, const char *doing)
{
	is_healthy &= status == AMQP_STATUS_OK;
	return status == AMQP_STATUS_OK || fail("could not %s: %s", doing, amqp_error_string2(status));
}

static bool
fail_by_method(amqp_method_t method, const char *doing)
{
	amqp_bytes_t reason = amqp_cstring_bytes("the queue has been deleted, or its node has failed");

	is_healthy = false;
	if (method.id == AMQP_CONNECTION_CLOSE_METHOD)
		reason = ((amqp_connection_close_t *) method.decoded)->reply_text;
	else if (method.id == AMQP_CHANNEL_CLOSE_METHOD)
		reason = ((amqp_channel_close_t *) method.decoded)->reply_text;
	return fail("could not %s: %.*s", doing, (int) reason.len, (char *) reason.bytes);
}

static bool
check_reply(amqp_rpc_reply_t reply, const char *doing)
{
	if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION)
		return fail_by_method(reply.reply, doing);
	return reply.reply_type == AMQP_RESPONSE_NORMAL || check_status(reply.library_error, doing);
}

static bool
configure_tls(amqp_socket_t *socket)
{
	if (options.ca_file == NULL)
		SSL_CTX_set_default_verify_paths(amqp_ssl_socket_get_context(socket));
	else if (amqp_ssl_socket_set_cacert(socket, options.ca_file) != AMQP_STATUS_OK)
		return fail("could not read certificates from \"%s\"", options.ca_file);
	return options.cert_file == NULL ||
		   amqp_ssl_socket_set_key(socket, options.cert_file, options.key_file) == AMQP_STATUS_OK ||
		   fail("could not read \"%s\" and its key \"%s\"", options.cert_file, options.key_file);
}

static bool
connect_socket(const struct amqp_connection_info *address)
{
	amqp_socket_t *socket =
		address->ssl ? amqp_ssl_socket_new(connection) : amqp_tcp_socket_new(connection);
	int status;

	if (socket == NULL)
		return fail("out of memory");
	if (address->ssl && !configure_tls(socket))
		return false;
	status = amqp_socket_open_noblock(socket, address->host, address->port,
									  &(struct timeval){REQUEST_SECONDS});
	return status == AMQP_STATUS_OK ||
		   fail("could not connect to RabbitMQ at %s:%d: %s%s", address->host, address->port,
				amqp_error_string2(status),
				status == AMQP_STATUS_SSL_PEER_VERIFY_FAILED
					? " (is its certificate from an authority in --ca-file?)"
					: "");
}

/* Without consumer_cancel_notify we are not told when the queue is deleted, and would wait on. */
static bool
log_in(const struct amqp_connection_info *address, const char *password)
{
	amqp_table_entry_t capability = {amqp_cstring_bytes("consumer_cancel_notify"),
									 {AMQP_FIELD_KIND_BOOLEAN, {.boolean = true}}};
	amqp_table_entry_t properties[] = {
		{amqp_cstring_bytes("capabilities"), {AMQP_FIELD_KIND_TABLE, {.table = {1, &capability}}}},
		{amqp_cstring_bytes("connection_name"),
		 {AMQP_FIELD_KIND_UTF8, {.bytes = amqp_cstring_bytes("lww_relay")}}},
	};

	return check_reply(amqp_login_with_properties(connection,
												  address->vhost[0] != '\0' ? address->vhost : "/",
												  0, AMQP_DEFAULT_FRAME_SIZE, HEARTBEAT_SECONDS,
												  &(amqp_table_t){lengthof(properties), properties},
												  AMQP_SASL_METHOD_PLAIN, address->user, password),
					   "log in to RabbitMQ");
}

/* We prefetch two batches, so that one can arrive while the other is applied. */
static bool
subscribe(void)
{
	const char *doing = "read from RabbitMQ";

	if (amqp_channel_open(connection, CHANNEL) != NULL &&
		amqp_basic_qos(connection, CHANNEL, 0, 2 * options.batch_size, false) != NULL)
		amqp_basic_consume(connection, CHANNEL, amqp_cstring_bytes(options.queue), amqp_empty_bytes,
						   false, false, false, amqp_empty_table);
	return check_reply(amqp_get_rpc_reply(connection), doing);
}

static bool
amqp_open(void)
{
	char *url = pg_strdup(options.input);
	struct amqp_connection_info address;
	char *password = NULL;

	connection = amqp_new_connection();
	acknowledged_tag = 0;
	amqp_set_rpc_timeout(connection, &(struct timeval){REQUEST_SECONDS});
	is_healthy = (amqp_parse_url(url, &address) == AMQP_STATUS_OK ||
				  fail("the URL is not of the form amqp://USER@HOST:PORT/VHOST")) &&
				 options_read_password(&password) && connect_socket(&address) &&
				 log_in(&address, password != NULL ? password : address.password) && subscribe();
	free(password);
	free(url);
	return is_healthy;
}

/* Closing the channel waits for a reply, which makes sure that our last acknowledgement arrives. */
static void
amqp_close(void)
{
	if (is_healthy && amqp_channel_close(connection, CHANNEL, AMQP_REPLY_SUCCESS).reply_type ==
						  AMQP_RESPONSE_NORMAL)
		amqp_connection_close(connection, AMQP_REPLY_SUCCESS);
	if (connection != NULL)
		amqp_destroy_connection(connection);
	connection = NULL;
	is_healthy = false;
}

static json_object *
number_from_text(char *text)
{
	json_object *number = json_object_new_double_s(0, text);

	free(text);
	return number;
}

/* Converts a header's value to JSON, whose text becomes the value of the record's header. */
static json_object *
field_to_json(const amqp_field_value_t *field)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];
	json_object *parts;

	switch (field->kind)
	{
		case AMQP_FIELD_KIND_BOOLEAN:
			return json_object_new_boolean(field->value.boolean);
		case AMQP_FIELD_KIND_I8:
			return json_object_new_int(field->value.i8);
		case AMQP_FIELD_KIND_U8:
			return json_object_new_int(field->value.u8);
		case AMQP_FIELD_KIND_I16:
			return json_object_new_int(field->value.i16);
		case AMQP_FIELD_KIND_U16:
			return json_object_new_int(field->value.u16);
		case AMQP_FIELD_KIND_I32:
			return json_object_new_int(field->value.i32);
		case AMQP_FIELD_KIND_U32:
			return json_object_new_int64(field->value.u32);
		case AMQP_FIELD_KIND_I64:
			return json_object_new_int64(field->value.i64);
		case AMQP_FIELD_KIND_U64:
		case AMQP_FIELD_KIND_TIMESTAMP:
			return json_object_new_uint64(field->value.u64);
		case AMQP_FIELD_KIND_F32:
			float_to_shortest_decimal_buf(field->value.f32, digits);
			return json_object_new_double_s(0, digits);
		case AMQP_FIELD_KIND_F64:
			double_to_shortest_decimal_buf(field->value.f64, digits);
			return json_object_new_double_s(0, digits);
		case AMQP_FIELD_KIND_DECIMAL:
			return number_from_text(psprintf("%de-%d", (int32) field->value.decimal.value,
											 field->value.decimal.decimals));
		case AMQP_FIELD_KIND_UTF8:
		case AMQP_FIELD_KIND_BYTES:
			return json_object_new_string_len(bytes_of_amqp(field->value.bytes).data,
											  field->value.bytes.len);
		case AMQP_FIELD_KIND_ARRAY:
			parts = json_object_new_array();
			for (int i = 0; i < field->value.array.num_entries; i++)
				json_object_array_add(parts, field_to_json(&field->value.array.entries[i]));
			return parts;
		case AMQP_FIELD_KIND_TABLE:
			parts = json_object_new_object();
			for (int i = 0; i < field->value.table.num_entries; i++)
			{
				const amqp_table_entry_t *entry = &field->value.table.entries[i];
				char *name = pnstrdup(bytes_of_amqp(entry->key).data, entry->key.len);

				json_object_object_add(parts, name, field_to_json(&entry->value));
				free(name);
			}
			return parts;
		default:
			return NULL;
	}
}

static bool
is_named(const amqp_table_entry_t *header, const char *name)
{
	return header->key.len == strlen(name) && memcmp(header->key.bytes, name, header->key.len) == 0;
}

static void
add_headers(Message *message, const amqp_table_t *headers)
{
	for (int i = 0; i < headers->num_entries; i++)
	{
		const amqp_table_entry_t *header = &headers->entries[i];
		json_object *value;

		/* It differs at each delivery, so a bad message would be parked anew each time. */
		if (is_named(header, "x-delivery-count"))
			continue;
		value = field_to_json(&header->value);
		if (is_named(header, "x-stream-offset") && json_object_is_type(value, json_type_int))
			message->offset = json_object_get_int64(value);
		message_add_header(message, bytes_of_amqp(header->key), bytes_of_json(value));
		json_object_put(value);
	}
}

/* AMQP defines a timestamp as seconds, but some producers send milliseconds.  The user says which.
 */
static void
set_time(Message *message, uint64 timestamp)
{
	bool is_in_ms = option_is(options.time_unit, "ms");

	if (!is_in_ms && timestamp > LAST_TIME_MS / 1000)
		message_reject_time(
			message, timestamp,
			"in seconds it is after the year 9999; if the producer sends milliseconds, give --time-unit=ms");
	else if (is_in_ms && timestamp < START_OF_1971_MS)
		message_reject_time(
			message, timestamp,
			"in milliseconds it is in 1970; if the producer sends seconds, leave out --time-unit=ms");
	else
		message_set_time_ms(message, is_in_ms ? timestamp : timestamp * 1000);
}

static void
take_envelope(Batch *batch, const amqp_envelope_t *envelope)
{
	const amqp_basic_properties_t *properties = &envelope->message.properties;
	Message message = MESSAGE_OF(options.queue);

	message.value = bytes_of_amqp(envelope->message.body);
	if (envelope->routing_key.len > 0)
		message.key = bytes_of_amqp(envelope->routing_key);
	if (properties->_flags & AMQP_BASIC_HEADERS_FLAG)
		add_headers(&message, &properties->headers);
	if (properties->_flags & AMQP_BASIC_TIMESTAMP_FLAG)
		set_time(&message, properties->timestamp);
	batch_add(batch, &message);
}

/* A frame that is not a delivery means that the broker has ended our subscription.  Read why. */
static bool
fail_by_next_frame(const char *doing)
{
	amqp_frame_t frame;

	return check_status(amqp_simple_wait_frame_noblock(connection, &frame, &(struct timeval){0}),
						doing) &&
		   (frame.frame_type == AMQP_FRAME_METHOD ? fail_by_method(frame.payload.method, doing)
												  : check_status(AMQP_STATUS_BAD_AMQP_DATA, doing));
}

static bool
amqp_fetch(Batch *batch, bool may_wait)
{
	const char *doing = "read from RabbitMQ";

	for (; !batch_is_full(batch); may_wait = false)
	{
		amqp_envelope_t envelope;
		amqp_rpc_reply_t reply;

		amqp_maybe_release_buffers(connection);
		reply = amqp_consume_message(connection, &envelope,
									 &(struct timeval){0, may_wait ? INPUT_WAIT_MS * 1000 : 0}, 0);
		if (reply.reply_type == AMQP_RESPONSE_LIBRARY_EXCEPTION &&
			reply.library_error == AMQP_STATUS_TIMEOUT)
			break;
		if (reply.reply_type == AMQP_RESPONSE_LIBRARY_EXCEPTION &&
			reply.library_error == AMQP_STATUS_UNEXPECTED_STATE)
			return fail_by_next_frame(doing);
		if (!check_reply(reply, doing))
			return false;
		take_envelope(batch, &envelope);
		amqp_destroy_envelope(&envelope);
	}
	return true;
}

/* Delivery tags count a channel's deliveries from 1, so we need not store them. */
static bool
amqp_acknowledge(int count)
{
	acknowledged_tag += count;
	return check_status(amqp_basic_ack(connection, CHANNEL, acknowledged_tag, true),
						"acknowledge to RabbitMQ");
}

/* The library sends heartbeats only while it reads, which it does not once our batches are full. */
static bool
amqp_keep_alive(void)
{
	int interval_ms = amqp_get_heartbeat(connection) * 1000 / 2;

	if (interval_ms == 0 || now_ms() - heartbeat_sent_at < interval_ms)
		return true;
	heartbeat_sent_at = now_ms();
	return check_status(amqp_send_frame(connection, &(amqp_frame_t){AMQP_FRAME_HEARTBEAT}),
						"send a heartbeat to RabbitMQ");
}

static bool
amqp_check_empty(bool *is_empty)
{
	const amqp_queue_declare_ok_t *queue =
		amqp_queue_declare(connection, CHANNEL, amqp_cstring_bytes(options.queue), true, false,
						   false, false, amqp_empty_table);

	*is_empty = queue != NULL && queue->message_count == 0;
	return check_reply(amqp_get_rpc_reply(connection), "ask RabbitMQ about the queue");
}

const Input amqp_input = {
	.batch_size = 2000,
	.needs_queue = true,
	.takes_credentials = true,
	.takes_time_unit = true,
	.open = amqp_open,
	.close = amqp_close,
	.fetch = amqp_fetch,
	.check_empty = amqp_check_empty,
	.acknowledge = amqp_acknowledge,
	.keep_alive = amqp_keep_alive,
};
