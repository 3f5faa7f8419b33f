/*
 * record_buffer.h
 *		A growing array of copies of records.
 */
#ifndef LWW_RECORD_BUFFER_H
#define LWW_RECORD_BUFFER_H

#include "decode/record.h"

/* An empty one is (RecordBuffer){context}. */
typedef struct RecordBuffer
{
	MemoryContext context; /* holds the array and the records' bytes */
	Record *records;
	int count;
	int room;
} RecordBuffer;

/* Copies all but the topic's name.  The result is good until the next record is added. */
extern Record *record_buffer_add(RecordBuffer *buffer, const Record *record);

/* Empties the buffer by resetting its memory context. */
extern void record_buffer_reset(RecordBuffer *buffer);

#endif
