/*
 * spot_check.h
 *		Reads single records again, to tell whether a log is still the one that a sink has read.
 */
#ifndef LWW_SPOT_CHECK_H
#define LWW_SPOT_CHECK_H

#include "kafka/metadata.h"

/*
 * Answers the Metadata's SpotChecks, once its offsets are known.  This blocks, so it runs in the
 * metadata thread.  Returns false after it has put an error in the Metadata.
 */
extern bool spot_checks_run(Metadata *metadata, rd_kafka_t *client);

#endif
