/*
 * metadata_thread.h
 *		A thread that fetches metadata, so that no PostgreSQL process blocks on a broker.
 */
#ifndef LWW_METADATA_THREAD_H
#define LWW_METADATA_THREAD_H

#include "kafka/metadata.h"

typedef struct MetadataThread MetadataThread;

/*
 * The thread may ask about the consumer group, but never joins it or commits to it.  It stops when
 * the current memory context goes.
 */
extern MetadataThread *metadata_thread_start(const KafkaOptions *options, const char *group);

/* Returns an empty Metadata for the caller's questions.  The thread owns it, and frees the last. */
extern Metadata *metadata_thread_prepare(MetadataThread *thread);

/*
 * Hands that Metadata to the thread.  The caller must not touch it until metadata_thread_is_done
 * says so.  The thread wakes the main thread when it is done.
 */
extern void metadata_thread_send(MetadataThread *thread);
extern bool metadata_thread_is_done(MetadataThread *thread);

/* Sends the Metadata and waits for the answers, interruptibly. */
extern void metadata_thread_send_and_wait(MetadataThread *thread);

/* Makes that raise if it would have to wait past this time.  The thread is then of no more use. */
extern void metadata_thread_set_deadline(MetadataThread *thread, TimestampTz deadline);

#endif
