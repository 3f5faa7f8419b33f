/*
 * batch.c
 *		Writes messages as array_recv and record_recv read them.
 */
#include "postgres_fe.h"

#include "catalog/pg_type_d.h"
#include "datatype/timestamp.h"
#include "port/pg_bswap.h"

#include "batch.h"

/* The workers have the same limit.  A larger call would lock all of the table's keys at once. */
#define BATCH_MAX_BYTES (8 * 1024 * 1024)

/* Dimensions, a flag for nulls, the element's type, the length and the lower bound. */
#define ARRAY_HEADER_SIZE (5 * sizeof(uint32))
#define RECORD_ATTRIBUTES 7
#define JSONB_VERSION "\001"

#define POSTGRES_EPOCH_MS ((int64) (POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * SECS_PER_DAY * 1000)

Batch
batch_create(int limit)
{
	Batch batch = {.limit = limit};

	initStringInfo(&batch.array);
	batch_reset(&batch);
	return batch;
}

void
batch_reset(Batch *batch)
{
	batch->array.len = ARRAY_HEADER_SIZE;
	batch->count = batch->unacknowledged = 0;
}

bool
batch_is_full(const Batch *batch)
{
	return batch->count >= batch->limit || batch->array.len >= BATCH_MAX_BYTES;
}

static void
put_word(StringInfo out, uint32 word)
{
	word = pg_hton32(word);
	appendBinaryStringInfo(out, (char *) &word, sizeof(word));
}

static void
put_attribute(StringInfo out, Oid type, const void *data, size_t len)
{
	put_word(out, type);
	put_word(out, data != NULL ? len : -1);
	if (data != NULL)
		appendBinaryStringInfo(out, data, len);
}

static void
put_headers(StringInfo out, json_object *headers)
{
	char *jsonb =
		headers != NULL ? psprintf(JSONB_VERSION "%s", bytes_of_json(headers).data) : NULL;

	put_attribute(out, JSONBOID, jsonb, bytes_of_text(jsonb).len);
	free(jsonb);
	json_object_put(headers);
}

void
batch_add(Batch *batch, Message *message)
{
	StringInfo out = &batch->array;
	Bytes topic = bytes_of_text(message->topic);
	bool has_time = message->time_ms >= 0;
	uint64 time = has_time ? pg_hton64((message->time_ms - POSTGRES_EPOCH_MS) * 1000) : 0;
	uint32 partition = pg_hton32(message->partition);
	uint64 offset = pg_hton64(message->offset);
	int start = out->len;
	uint32 size;

	put_word(out, 0);
	put_word(out, RECORD_ATTRIBUTES);
	put_attribute(out, BYTEAOID, message->value.data, message->value.len);
	put_attribute(out, BYTEAOID, message->key.data, message->key.len);
	put_headers(out, message->headers);
	put_attribute(out, TEXTOID, is_database_text(topic) ? topic.data : NULL, topic.len);
	put_attribute(out, INT4OID, message->partition >= 0 ? &partition : NULL, sizeof(partition));
	put_attribute(out, INT8OID, message->offset >= 0 ? &offset : NULL, sizeof(offset));
	put_attribute(out, TIMESTAMPTZOID, has_time ? &time : NULL, sizeof(time));

	size = pg_hton32(out->len - start - sizeof(size));
	memcpy(out->data + start, &size, sizeof(size));
	batch->count++;
	batch->unacknowledged++;
}

Bytes
batch_to_array(Batch *batch, Oid record_type)
{
	uint32 header[] = {pg_hton32(1), 0, pg_hton32(record_type), pg_hton32(batch->count),
					   pg_hton32(1)};

	memcpy(batch->array.data, header, ARRAY_HEADER_SIZE);
	return (Bytes){batch->array.data, batch->array.len};
}
