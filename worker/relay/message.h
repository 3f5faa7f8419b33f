/*
 * message.h
 *		A message from any source, with the parts that a Kafka record has.
 *
 * It points to memory that its source owns, but for its headers.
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

/* From decimal digits, which may be more than a bigint holds. */
extern void message_set_offset(Message *message, const char *digits);

/* Can the database take these bytes as text?  Until it is known to be UTF-8, only ASCII. */
extern bool is_database_text(Bytes bytes);
extern bool database_is_utf8;

extern Bytes bytes_of_text(const char *text);   /* none for NULL */
extern Bytes bytes_of_json(json_object *value); /* a string's content, other JSON's text, or none */

#endif
