/*
 * record_buffer.c
 *		A growing array of copies of records.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "reader/record_buffer.h"

Record *
record_buffer_add(RecordBuffer *buffer, const Record *record)
{
	MemoryContext outer = MemoryContextSwitchTo(buffer->context);

	if (buffer->count == buffer->room)
	{
		buffer->room = Max(buffer->room * 4, 16);
		buffer->records =
			repalloc(buffer->records ? buffer->records : palloc(0), buffer->room * sizeof(Record));
	}
	buffer->records[buffer->count] = record_copy(record);
	MemoryContextSwitchTo(outer);
	return &buffer->records[buffer->count++];
}

void
record_buffer_reset(RecordBuffer *buffer)
{
	MemoryContextReset(buffer->context);
	*buffer = (RecordBuffer){buffer->context};
}
