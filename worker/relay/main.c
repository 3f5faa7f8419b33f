/*
 * main.c
 *		lww_relay: feeds a sink from a broker other than Kafka, or from a file.
 */
#include "postgres_fe.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/logging.h"

#include "relay.h"
#include "schemes.h"
#include "stop.h"

/* Refuses the options that this input has no use for, so that none is silently ignored. */
static void
check_options(const Input *input)
{
	if (options.sink == NULL)
		refuse_usage("--sink is required");
	if (input->needs_queue != (options.queue != NULL))
		refuse_usage(input->needs_queue ? "this input needs --queue"
										: "--queue is only for RabbitMQ and Pulsar");
	if (options.format != NULL && !input->is_file)
		refuse_usage("--format is only for a file; a sink has its own format");
	if (options.format != NULL && !option_is(options.format, "auto") &&
		!option_is(options.format, "lines") && !option_is(options.format, "kcat"))
		refuse_usage("--format can be auto, lines or kcat");
	if (options.time_unit != NULL && !input->takes_time_unit)
		refuse_usage("--time-unit is only for RabbitMQ");
	if (options.time_unit != NULL && !option_is(options.time_unit, "s") &&
		!option_is(options.time_unit, "ms"))
		refuse_usage("--time-unit can be s or ms");
	if ((options.cert_file == NULL) != (options.key_file == NULL))
		refuse_usage("--cert-file and --key-file must be given together");
	if (!input->takes_credentials && options.password_file != NULL)
		refuse_usage("--password-file is only for RabbitMQ and Pulsar");
	if (!input->takes_credentials && options.cert_file != NULL)
		refuse_usage("--cert-file is only for RabbitMQ and Pulsar");
	if (!input->takes_subscription && (options.subscription != NULL || options.key_shared))
		refuse_usage("--subscription and --key-shared are only for Pulsar");
	if (!scheme_uses_tls(options.input) && (options.ca_file != NULL || options.cert_file != NULL))
		refuse_usage(
			"this input does not use TLS; --ca-file and --cert-file need amqps://, pulsar+ssl:// or https://");
}

/*
 * If a standard stream is closed, a socket could get its descriptor, and be read or written in its
 * place.  /dev/null is opened for writing only, so that reading a closed standard input still
 * fails.
 */
static void
occupy_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_WRONLY) < 0)
			pg_fatal("could not open /dev/null: %m");
}

int
main(int argc, char **argv)
{
	const Input *input;

	pg_logging_init(argv[0]);
	occupy_closed_streams();
	options_parse(argc, argv);
	if ((input = scheme_input(options.input)) == NULL)
		refuse_usage(last_problem());
	check_options(input);
	if (options.batch_size == 0)
		options.batch_size = input->batch_size;

	stop_install_handlers();
	signal(SIGPIPE, SIG_IGN);
	return relay_run(input);
}
