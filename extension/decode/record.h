/*
 * record.h
 *		A record as a broker delivers it, and its SQL form, the type lww.record.
 *
 * A Record points to memory that its maker owns.
 */
#ifndef LWW_RECORD_H
#define LWW_RECORD_H

#include "datatype/timestamp.h"

#include "decode/headers.h"
#include "decode/value_defs.h"

/* The largest key or value that is decoded; anything larger is a bad record. */
#define RECORD_MAX_BYTES (64 * 1024 * 1024)

/* Brokers count time from 1970, and PostgreSQL from 2000. */
#define UNIX_TO_POSTGRES_USECS ((POSTGRES_EPOCH_JDATE - UNIX_EPOCH_JDATE) * USECS_PER_DAY)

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

/* Both copy all but the topic's name.  "room" must be aligned, and have record_size() bytes. */
extern Record record_copy(const Record *record);
extern Record record_copy_to(const Record *record, void *room);

/* The bytes that its key, value and headers take. */
extern size_t record_size(const Record *record);

/* Says which sink and which place in a topic, as an error's context does. */
extern char *record_describe(const Record *record, const char *sink);

/* A record's time as Kafka has it: a count of milliseconds since 1970. */
extern const Value *value_from_timestamp(TimestampTz time);

#endif
