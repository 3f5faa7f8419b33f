/*
 * source.h
 *		Where messages come from.  Each kind of source is a file, and a line in source.c.
 *
 * A relay has one source, which keeps its own state.  A step that returns false has called fail(),
 * and the source is then closed.  Closing forgets what has not been acknowledged, which the broker
 * will deliver again.
 */
#ifndef LWW_RELAY_SOURCE_H
#define LWW_RELAY_SOURCE_H

#include <signal.h>

#include "batch.h"
#include "options.h"
#include "report.h"

/* How long a fetch should wait, unless that costs a request each time. */
#define SOURCE_WAIT_MS 250

typedef struct Source
{
	int batch_size;   /* unless the command line gives one */
	bool needs_queue; /* --queue */
	bool signs_in;    /* --password-file and --cert-file */
	bool subscribes;  /* --subscription and --key-shared */
	bool is_file;     /* it has an end, and cannot be opened again */

	bool (*open)(void);
	void (*close)(void);

	/* Adds what has arrived, until the batch is full.  With "may_wait", waits a while for one. */
	bool (*fetch)(Batch *batch, bool may_wait);

	/* For --until-empty; asked when all is acknowledged, and a fetch has waited in vain. */
	bool (*check_empty)(bool *is_empty);

	/* The rest may be NULL. */
	bool (*acknowledge)(int count); /* the oldest that have not been */
	bool (*keep_alive)(void);       /* called several times a second while messages are held */
	double (*share_read)(void);     /* negative if unknown */
} Source;

extern const Source amqp_source;
extern const Source file_source;
extern const Source pulsar_source;
extern const Source sqs_source;

/* NULL, after fail(), if there is none for that location. */
extern const Source *source_find(const char *location);
extern bool source_uses_tls(const char *location);

/* The broker's password or token, read afresh, in malloc's memory; NULL if none is given. */
extern bool source_password(char **password);

/* A source that waits for long should look at this meanwhile. */
extern volatile sig_atomic_t stop_requested;

#endif
