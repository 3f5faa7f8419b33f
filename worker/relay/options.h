/*
 * options.h
 *		What the command line says.
 */
#ifndef LWW_RELAY_OPTIONS_H
#define LWW_RELAY_OPTIONS_H

#define STATUS_FAILED 1
#define STATUS_USAGE 2
#define STATUS_CUT_SHORT 3

/* What is not given is NULL, 0 or false. */
typedef struct Options
{
	const char *source;
	const char *dbname;
	const char *sink;
	const char *queue;
	bool until_empty;
	int batch_size;
	const char *format;
	const char *subscription;
	bool key_shared;
	const char *password_file;
	const char *ca_file;
	const char *cert_file;
	const char *key_file;
} Options;

extern Options options;

#endif
