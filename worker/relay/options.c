/*
 * options.c
 *		Parses the command line.
 */
#include "postgres_fe.h"

#include "common/logging.h"
#include "common/string.h"
#include "fe_utils/option_utils.h"
#include "getopt_long.h"

#include "options.h"
#include "report.h"

/* The server's workers have the same limit on a batch. */
#define MAX_BATCH_SIZE 10000

Options options;

static const char usage[] =
	"lww_relay feeds an lww_sink from RabbitMQ, Pulsar, SQS or a file.\n"
	"\n"
	"Usage:\n"
	"  lww_relay [OPTION]... --sink NAME INPUT\n"
	"\n"
	"Inputs:\n"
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
	"      --time-unit=UNIT      of RabbitMQ's timestamps: s (the default) or ms\n"
	"      --subscription=NAME   Pulsar's subscription\n"
	"                            (default: lww_relay.SINK.DATABASE.SYSTEM_IDENTIFIER)\n"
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
	"  1  a failure; what was not applied is still at its input.\n"
	"     Also if all the records of a file were bad, and have been parked\n"
	"  2  the command line is wrong\n"
	"  3  a signal came before the end of the file, or before the queue was empty\n";

void
refuse_usage(const char *problem)
{
	if (problem != NULL)
		pg_log_error("%s", problem);
	pg_log_error_hint("Try \"lww_relay --help\" for more information.");
	exit(STATUS_USAGE);
}

void
options_parse(int argc, char **argv)
{
	static const struct option known[] = {
		{"dbname", required_argument, NULL, 'd'},
		{"sink", required_argument, NULL, 's'},
		{"queue", required_argument, NULL, 'q'},
		{"until-empty", no_argument, NULL, 'E'},
		{"batch-size", required_argument, NULL, 'B'},
		{"format", required_argument, NULL, 'F'},
		{"time-unit", required_argument, NULL, 'T'},
		{"subscription", required_argument, NULL, 'S'},
		{"key-shared", no_argument, NULL, 'Y'},
		{"password", optional_argument, NULL, 'W'}, /* so that it does not abbreviate the next */
		{"password-file", required_argument, NULL, 'P'},
		{"ca-file", required_argument, NULL, 'A'},
		{"cert-file", required_argument, NULL, 'C'},
		{"key-file", required_argument, NULL, 'K'},
		{"version", no_argument, NULL, 'V'},
		{"help", no_argument, NULL, 'H'},
		{NULL},
	};
	const char **texts[] = {
		['d'] = &options.dbname,    ['s'] = &options.sink,         ['q'] = &options.queue,
		['F'] = &options.format,    ['S'] = &options.subscription, ['P'] = &options.password_file,
		['A'] = &options.ca_file,   ['C'] = &options.cert_file,    ['K'] = &options.key_file,
		['T'] = &options.time_unit,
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
				if (!option_parse_int(optarg, "--batch-size", 1, MAX_BATCH_SIZE,
									  &options.batch_size))
					refuse_usage(NULL);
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
		refuse_usage(optind == argc ? "no input was given" : "only one input can be given");
	options.input = argv[optind];
}

bool
option_is(const char *option, const char *value)
{
	return option != NULL && strcmp(option, value) == 0;
}

bool
options_read_password(char **password)
{
	const char *given = getenv("LWW_RELAY_PASSWORD");
	FILE *file;

	*password = NULL;
	if (options.password_file == NULL)
	{
		*password = given != NULL && given[0] != '\0' ? pg_strdup(given) : NULL;
		return true;
	}
	if ((file = fopen(options.password_file, "r")) == NULL)
		return fail("could not open file \"%s\": %m", options.password_file);
	*password = pg_get_line(file, NULL);
	fclose(file);
	if (*password == NULL)
		return fail("file \"%s\" holds no password", options.password_file);
	pg_strip_crlf(*password);
	return true;
}
