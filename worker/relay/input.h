/*
 * input.h
 *		Where messages come from.  Each kind of input is a file, and a line in schemes.c.
 *
 * A relay has only one input, so each keeps its state in static variables.  A function that returns
 * false has called fail(), and the relay then closes the input.  Closing forgets the messages that
 * have not been acknowledged, and the broker will deliver those again.
 */
#ifndef LWW_RELAY_INPUT_H
#define LWW_RELAY_INPUT_H

#include "batch.h"
#include "options.h"
#include "report.h"

/* How long a fetch may wait for a message.  SQS waits longer, since it charges for each request. */
#define INPUT_WAIT_MS 250

typedef struct Input
{
	int batch_size;          /* the default of --batch-size */
	bool needs_queue;        /* --queue */
	bool takes_credentials;  /* --password-file and --cert-file */
	bool takes_subscription; /* --subscription and --key-shared */
	bool takes_time_unit;    /* --time-unit */
	bool is_file;            /* it has an end, and cannot be opened again */

	bool (*open)(void);
	void (*close)(void);

	/* Adds the messages that have arrived, until the batch is full.  It may wait for the first. */
	bool (*fetch)(Batch *batch, bool may_wait);

	/* Is nothing left to read?  It is asked when all is acknowledged and a fetch has got nothing.
	 */
	bool (*check_empty)(bool *is_empty);

	/* The rest may be NULL. */
	bool (*acknowledge)(int count); /* the oldest "count" of the messages that are held */
	bool (*keep_alive)(void);       /* called several times a second while messages are held */
	double (*fraction_read)(void);  /* from 0 to 1; negative if unknown */
} Input;

extern const Input amqp_input;
extern const Input file_input;
extern const Input pulsar_input;
extern const Input sqs_input;

#endif
