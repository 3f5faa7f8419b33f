/*
 * record.h
 *		A record as a broker delivers it, and its SQL form, the type lww.record.
 *
 * A Record points to memory that its maker owns.
 */
#ifndef LWW_RECORD_H
#define LWW_RECORD_H

#include "datatype/timestamp.h"
#include "utils/jsonb.h"

/* The largest key or value that is decoded; anything larger is a bad record. */
#define RECORD_MAX_BYTES (64 * 1024 * 1024)

/* Brokers count time from 1970, and PostgreSQL from 2000. */
#define UNIX_TO_POSTGRES_USECS ((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY)

typedef struct Bytes
{
	const char *data; /* NULL if there are none, which is not the same as empty */
	int len;
} Bytes;

typedef struct Header
{
	Bytes name;
	Bytes value;
} Header;

typedef struct Record
{
	Bytes value;
	Bytes key;
	const Header *headers;
	int nheaders;
	int32 partition;    /* -1 if unknown */
	const char *topic;  /* NULL if unknown */
	int64 offset;       /* -1 if unknown */
	TimestampTz time;   /* DT_NOBEGIN if unknown */
	int32 leader_epoch; /* set only by a Kafka consumer; -1 if unknown */
	bool overwrites;    /* it is being replayed to repair rows, and wins a tie */
	bool follows_gap;   /* compaction may have removed the record before it */
} Record;

/* The attributes of lww.record, in order. */
enum
{
	RECORD_VALUE,
	RECORD_KEY,
	RECORD_HEADERS,
	RECORD_TOPIC,
	RECORD_PARTITION,
	RECORD_OFFSET,
	RECORD_TIME,
	RECORD_NATTS
};

extern Record record_from_datums(const NullableDatum *attributes);
extern void record_to_datums(const Record *record, NullableDatum *attributes);
extern Record record_from_composite(Datum composite);
extern Datum record_to_composite(const Record *record);

/* A copy of all but the topic's name. */
extern Record record_copy(const Record *record);
extern Record record_copy_to(const Record *record, void *room); /* of record_size, and aligned */

/* What the record adds to a batch. */
extern size_t record_size(const Record *record);

/* Says which sink and which place in a topic, as an error's context does. */
extern char *record_describe(const Record *record, const char *sink);

/* headers.c */
extern Jsonb *headers_to_jsonb(const Header *headers, int count);
extern void headers_from_jsonb(Jsonb *jsonb, Record *record);

extern bytea *bytes_to_bytea(Bytes bytes);
extern Bytes bytes_copy(Bytes bytes); /* followed by a NUL */

/* Shorter before longer, which is quicker than a dictionary's order. */
static inline int
bytes_compare(Bytes a, Bytes b)
{
	return a.len != b.len ? a.len - b.len : memcmp(a.data, b.data, a.len);
}

static inline bool
bytes_equal_text(Bytes bytes, const char *text)
{
	return bytes_compare(bytes, (Bytes){text, strlen(text)}) == 0;
}

/* The bytes as a string in the server's encoding, or NULL if they cannot be one. */
extern char *bytes_to_server(Bytes utf8);

/* A string in the server's encoding as UTF-8. */
extern Bytes bytes_from_server(const char *string, int len);

#endif
