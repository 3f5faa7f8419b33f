/*
 * options.h
 *		What the command line says.
 */
#ifndef LWW_RELAY_OPTIONS_H
#define LWW_RELAY_OPTIONS_H

#include "compat.h"

/* Exit statuses. */
#define STATUS_FAILED 1
#define STATUS_USAGE 2
#define STATUS_CUT_SHORT 3

/* An option that is not given is NULL, 0 or false. */
typedef struct Options
{
	const char *input; /* a URL, a file's name, or "-" */
	const char *dbname;
	const char *sink;
	const char *queue;
	bool until_empty;
	int batch_size;
	const char *format;
	const char *time_unit;
	const char *subscription;
	bool key_shared;
	const char *password_file;
	const char *ca_file;
	const char *cert_file;
	const char *key_file;
} Options;

extern Options options;

/* Fills in "options".  Exits after --help and --version, or if the command line is wrong. */
extern void options_parse(int argc, char **argv);

/* Prints the problem, if one is given, and exits with STATUS_USAGE. */
pg_noreturn extern void refuse_usage(const char *problem);

/* Was the option given, with this value? */
extern bool option_is(const char *option, const char *value);

/*
 * Reads the broker's password or token, afresh at each call.  The caller frees *password, which is
 * NULL if none is given.  Returns false after fail().
 */
extern bool options_read_password(char **password);

#endif
