/*
 * main.c
 *		lww_relay: feeds a sink from a broker other than Kafka, or from a file.
 */
#include "postgres_fe.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/logging.h"
#include "getopt_long.h"

#include "relay.h"
#include "compat.h"

/* The server's own bound on a batch. */
#define MAX_BATCH_SIZE 10000

Options options;

static const char usage[] =
	"lww_relay feeds an lww_sink from RabbitMQ, Pulsar, SQS or a file.\n"
	"\n"
	"Usage:\n"
	"  lww_relay [OPTION]... --sink NAME SOURCE\n"
	"\n"
	"Sources:\n"
	"  amqp[s]://USER@HOST:PORT/VHOST  RabbitMQ\n"
	"  pulsar[+ssl]://HOST:PORT        Pulsar\n"
	"  https://HOST/ACCOUNT/QUEUE      SQS, with the AWS_* environment variables\n"
	"  FILE, or - for standard input   JSON Lines, or the output of kcat -J\n"
	"\n"
	"Options:\n"
	"  -d, --dbname=CONNINFO     the database; libpq's defaults apply\n"
	"  -s, --sink=NAME           the sink to feed\n"
	"  -q, --queue=NAME          RabbitMQ's queue, or Pulsar's topic\n"
	"      --until-empty         exit once the broker has no more messages\n"
	"      --batch-size=N        the most messages in one transaction\n"
	"      --format=FORMAT       of a file: auto (the default), lines or kcat\n"
	"      --subscription=NAME   Pulsar's subscription (default: lww_relay.SINK)\n"
	"      --key-shared          subscribe to Pulsar as Key_Shared, not as Shared\n"
	"      --password-file=FILE  RabbitMQ's password or Pulsar's token\n"
	"                            (default: the variable LWW_RELAY_PASSWORD)\n"
	"      --ca-file=FILE        the authorities that a broker's certificate may have\n"
	"      --cert-file=FILE      a certificate to show to the broker\n"
	"      --key-file=FILE       its private key\n"
	"  -V, --version             show the version, then exit\n"
	"  -?, --help                show this help, then exit\n"
	"\n"
	"Exit status:\n"
	"  0  all was applied or parked, or a signal asked for a stop\n"
	"  1  a failure; what was not applied is still at its source\n"
	"  2  the command line is wrong\n"
	"  3  a signal came before the end of the file, or before the queue was empty\n";

pg_noreturn static void
refuse_usage(const char *problem)
{
	if (problem != NULL)
		pg_log_error("%s", problem);
	pg_log_error_hint("Try \"lww_relay --help\" for more information.");
	exit(STATUS_USAGE);
}

static int
parse_batch_size(const char *text)
{
	char *end;
	long size = strtol(text, &end, 10);

	if (*end != '\0' || size < 1 || size > MAX_BATCH_SIZE)
		refuse_usage("--batch-size must be from 1 to " CppAsString2(MAX_BATCH_SIZE));
	return size;
}

static void
parse_options(int argc, char **argv)
{
	static const struct option known[] = {
		{"dbname", required_argument, NULL, 'd'},
		{"sink", required_argument, NULL, 's'},
		{"queue", required_argument, NULL, 'q'},
		{"until-empty", no_argument, NULL, 'E'},
		{"batch-size", required_argument, NULL, 'B'},
		{"format", required_argument, NULL, 'F'},
		{"subscription", required_argument, NULL, 'S'},
		{"key-shared", no_argument, NULL, 'Y'},
		{"password", optional_argument, NULL, 'W'}, /* or it would pass for --password-file */
		{"password-file", required_argument, NULL, 'P'},
		{"ca-file", required_argument, NULL, 'A'},
		{"cert-file", required_argument, NULL, 'C'},
		{"key-file", required_argument, NULL, 'K'},
		{"version", no_argument, NULL, 'V'},
		{"help", no_argument, NULL, 'H'},
		{NULL},
	};
	const char **texts[] = {
		['d'] = &options.dbname,  ['s'] = &options.sink,         ['q'] = &options.queue,
		['F'] = &options.format,  ['S'] = &options.subscription, ['P'] = &options.password_file,
		['A'] = &options.ca_file, ['C'] = &options.cert_file,    ['K'] = &options.key_file,
	};
	int letter;

	while ((letter = argc > 1 && strcmp(argv[1], "-?") == 0
						 ? 'H'
						 : getopt_long(argc, argv, "d:s:q:V", known, NULL)) != -1)
	{
		switch (letter)
		{
			case 'E':
				options.until_empty = true;
				break;
			case 'Y':
				options.key_shared = true;
				break;
			case 'B':
				options.batch_size = parse_batch_size(optarg);
				break;
			case 'V':
				puts("lww_relay " LWW_VERSION);
				exit(0);
			case 'H':
				fputs(usage, stdout);
				exit(0);
			case 'W':
				refuse_usage("give the password in LWW_RELAY_PASSWORD or in --password-file");
			case '?':
				refuse_usage(NULL);
			default:
				*texts[letter] = optarg;
		}
	}
	if (optind != argc - 1)
		refuse_usage(optind == argc ? "no source was given" : "only one source can be given");
	options.source = argv[optind];
}

static void
check_options(const Source *source)
{
	if (options.sink == NULL)
		refuse_usage("--sink is required");
	if (source->needs_queue != (options.queue != NULL))
		refuse_usage(source->needs_queue ? "this source needs --queue"
										 : "--queue is only for RabbitMQ and Pulsar");
	if (options.format != NULL && !source->is_file)
		refuse_usage("--format is only for a file; a sink has its own format");
	if (options.format != NULL && strcmp(options.format, "auto") != 0 &&
		strcmp(options.format, "lines") != 0 && strcmp(options.format, "kcat") != 0)
		refuse_usage("--format can be auto, lines or kcat");
	if ((options.cert_file == NULL) != (options.key_file == NULL))
		refuse_usage("--cert-file and --key-file must be given together");
	if (!source->signs_in && options.password_file != NULL)
		refuse_usage("--password-file is only for RabbitMQ and Pulsar");
	if (!source->signs_in && options.cert_file != NULL)
		refuse_usage("--cert-file is only for RabbitMQ and Pulsar");
	if (!source->subscribes && (options.subscription != NULL || options.key_shared))
		refuse_usage("--subscription and --key-shared are only for Pulsar");
	if (!source_uses_tls(options.source) && (options.ca_file != NULL || options.cert_file != NULL))
		refuse_usage(
			"this source does not use TLS; --ca-file and --cert-file need amqps://, pulsar+ssl:// or https://");
}

/* A connection must not get the number of a closed stream.  Reading standard input still fails. */
static void
occupy_closed_streams(void)
{
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_WRONLY) < 0)
			pg_fatal("could not open /dev/null: %m");
}

/* A second signal ends the process at once, which is safe at any time. */
static void
request_stop(int signal_number)
{
	stop_requested = true;
	signal(SIGTERM, SIG_DFL);
	signal(SIGINT, SIG_DFL);
}

int
main(int argc, char **argv)
{
	const Source *source;

	pg_logging_init(argv[0]);
	occupy_closed_streams();
	parse_options(argc, argv);
	if ((source = source_find(options.source)) == NULL)
		refuse_usage(last_problem());
	check_options(source);
	if (options.batch_size == 0)
		options.batch_size = source->batch_size;

	signal(SIGTERM, request_stop);
	signal(SIGINT, request_stop);
	signal(SIGPIPE, SIG_IGN);
	return relay_run(source);
}
