/*
 * rabbitmq_peer.c
 *		Fills a RabbitMQ queue, and drains one doing nothing but acknowledge.  In C, since a Python
 *		client would be what is measured.
 *
 * Usage: rabbitmq_peer URL QUEUE fill FILE | rabbitmq_peer URL QUEUE drain COUNT
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <amqp.h>
#include <amqp_tcp_socket.h>

/* As lww_relay's. */
#define BATCH 2000

static void
require(int holds, const char *step)
{
	if (holds)
		return;
	fprintf(stderr, "could not %s\n", step);
	exit(1);
}

static void
fill(amqp_connection_state_t connection, amqp_bytes_t queue, const char *path)
{
	amqp_basic_properties_t durable = {._flags = AMQP_BASIC_DELIVERY_MODE_FLAG, .delivery_mode = 2};
	FILE *file = fopen(path, "r");
	char *line = NULL;
	size_t room = 0;

	require(file != NULL && amqp_tx_select(connection, 1) != NULL, "begin");
	for (long count = 1, len; (len = getline(&line, &room, file)) > 0; count++)
	{
		require(amqp_basic_publish(connection, 1, amqp_empty_bytes, queue, 0, 0, &durable,
								   (amqp_bytes_t){len - 1, line}) == 0,
				"publish");
		require(count % BATCH != 0 || amqp_tx_commit(connection, 1) != NULL, "commit");
	}
	require(amqp_tx_commit(connection, 1) != NULL, "commit");
}

/* It stops itself until the clock starts, and stays afterwards to be metered. */
static void
drain(amqp_connection_state_t connection, amqp_bytes_t queue, long count)
{
	require(amqp_basic_qos(connection, 1, 0, 2 * BATCH, 0) != NULL &&
				amqp_basic_consume(connection, 1, queue, amqp_empty_bytes, 0, 0, 0,
								   amqp_empty_table) != NULL,
			"consume");
	raise(SIGSTOP);
	for (long tag = 1; tag <= count; tag++)
	{
		amqp_envelope_t envelope;

		amqp_maybe_release_buffers(connection);
		require(amqp_consume_message(connection, &envelope, NULL, 0).reply_type ==
					AMQP_RESPONSE_NORMAL,
				"read");
		amqp_destroy_envelope(&envelope);
		if (tag % BATCH == 0 || tag == count)
			require(amqp_basic_ack(connection, 1, tag, 1) == 0, "acknowledge");
	}
	fputs("drained\n", stderr);
	pause();
}

int
main(int argc, char **argv)
{
	amqp_connection_state_t connection = amqp_new_connection();
	struct amqp_connection_info address;

	require(argc == 5 && amqp_parse_url(argv[1], &address) == 0, "read the arguments");
	require(amqp_socket_open(amqp_tcp_socket_new(connection), address.host, address.port) == 0,
			"connect");
	amqp_login(connection, "/", 0, AMQP_DEFAULT_FRAME_SIZE, 0, AMQP_SASL_METHOD_PLAIN, address.user,
			   address.password);
	require(amqp_channel_open(connection, 1) != NULL, "log in");
	if (strcmp(argv[3], "fill") == 0)
		fill(connection, amqp_cstring_bytes(argv[2]), argv[4]);
	else
		drain(connection, amqp_cstring_bytes(argv[2]), strtol(argv[4], NULL, 10));
	return 0;
}
