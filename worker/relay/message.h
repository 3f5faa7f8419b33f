/*
 * message.h
 *		A message from any input, with the parts that a Kafka record has.
 *
 * A message owns its headers.  Its other parts point to memory that the input owns.
 */
#ifndef LWW_RELAY_MESSAGE_H
#define LWW_RELAY_MESSAGE_H

#include <json-c/json.h>

typedef struct Bytes
{
	const char *data; /* NULL if there are none, which is not the same as empty */
	size_t len;
} Bytes;

/* A number that is not known is negative. */
typedef struct Message
{
	Bytes value;
	Bytes key;
	json_object *headers;
	const char *topic;
	int32 partition;
	int64 offset;
	int64 time_ms;
} Message;

#define MESSAGE_OF(name) ((Message){.topic = (name), .partition = -1, .offset = -1, .time_ms = -1})

extern void message_add_header(Message *message, Bytes name, Bytes value);

/* Takes decimal digits.  A number that is too large for a bigint is put in a header instead. */
extern void message_set_offset(Message *message, const char *digits);

/* The end of the year 9999.  A later time shows that the producer has used a smaller unit. */
#define LAST_TIME_MS INT64CONST(253402300799999)

/* Takes milliseconds since 1970.  A time after LAST_TIME_MS is rejected. */
extern void message_set_time_ms(Message *message, uint64 time_ms);

/*
 * For a number that cannot be the message's time.  The message gets no time, and keeps the number
 * in a header.  The first call logs a warning with the reason.
 */
extern void message_reject_time(Message *message, uint64 number, const char *reason);

/* Can the database take these bytes as text?  Unless it is in UTF-8, it can take only ASCII. */
extern bool is_database_text(Bytes bytes);
extern bool database_is_utf8;

extern Bytes bytes_of_text(const char *text);   /* NULL gives no bytes */
extern Bytes bytes_of_json(json_object *value); /* a string's content, or else the JSON text */

#endif
