/*
 * metadata_thread.h
 *		A thread that carries out surveys, so that no PostgreSQL process waits on a broker.
 */
#ifndef LWW_METADATA_THREAD_H
#define LWW_METADATA_THREAD_H

#include "kafka/metadata.h"

typedef struct MetadataThread MetadataThread;

/* It never joins the group or commits to it.  It stops when the current memory context goes. */
extern MetadataThread *metadata_thread_start(const KafkaOptions *options, const char *group);

/* Begins an empty survey, which the surveyor owns, in place of the last. */
extern Metadata *metadata_thread_prepare(MetadataThread *thread);

/* Lends that survey to the thread.  Hands off until metadata_thread_is_done, which a wake-up
 * follows. */
extern void metadata_thread_send(MetadataThread *thread);
extern bool metadata_thread_is_done(MetadataThread *thread);

/* Sends the survey and waits for it, interruptibly. */
extern void metadata_thread_send_and_wait(MetadataThread *thread);

#endif
