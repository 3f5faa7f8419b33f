/*
 * kcat.c
 *		Takes a Kafka record out of kcat's envelope.
 *
 * kcat writes a key or a payload as a string of its raw bytes, which need not be UTF-8; or, if it
 * has decoded Avro, as JSON.
 */
#include "postgres_fe.h"

#include <json-c/json_visit.h>

#include "kcat.h"

#define MAX_DEPTH 300

static bool
has(json_object *envelope, const char *name)
{
	return json_object_object_get_ex(envelope, name, NULL);
}

static bool
mentions(Bytes line, const char *text)
{
	return memmem(line.data, line.len, text, strlen(text)) != NULL;
}

/* Most lines are not envelopes, and a search for two names saves parsing them. */
json_object *
kcat_parse(Bytes line)
{
	json_tokener *tokener;
	json_object *envelope;

	if (!mentions(line, "\"payload\"") || !mentions(line, "\"offset\""))
		return NULL;
	tokener = json_tokener_new_ex(MAX_DEPTH);
	envelope = json_tokener_parse_ex(tokener, line.data, line.len);
	if (json_tokener_get_parse_end(tokener) != line.len || !has(envelope, "topic") ||
		!has(envelope, "partition") || !has(envelope, "offset") || !has(envelope, "payload"))
	{
		json_object_put(envelope);
		envelope = NULL;
	}
	json_tokener_free(tokener);
	return envelope;
}

bool
kcat_is_doubtful(json_object *envelope)
{
	return !has(envelope, "tstype") && !has(envelope, "broker");
}

/* json-c silently clamps an integer that is too large, so we look for those at its limits. */
static int
find_clamped(json_object *value, int flags, json_object *parent, const char *name, size_t *index,
			 void *arg)
{
	return json_object_is_type(value, json_type_int) &&
				   (json_object_get_uint64(value) == PG_UINT64_MAX ||
					json_object_get_int64(value) == PG_INT64_MIN)
			   ? JSON_C_VISIT_RETURN_ERROR
			   : JSON_C_VISIT_RETURN_CONTINUE;
}

static bool
is_integer_or_null(json_object *envelope, const char *name)
{
	json_object *number = json_object_object_get(envelope, name);

	return number == NULL || json_object_is_type(number, json_type_int);
}

static int64
number_in(json_object *envelope, const char *name)
{
	json_object *number = json_object_object_get(envelope, name);

	return json_object_is_type(number, json_type_int) ? json_object_get_int64(number) : -1;
}

/*
 * Headers are an array of alternating names and values, or an object in which each name has a
 * value or an array of values.
 */
static void
add_headers(Message *message, json_object *headers)
{
	struct json_object_iter header;

	if (json_object_is_type(headers, json_type_array))
		for (size_t i = 0; i + 1 < json_object_array_length(headers); i += 2)
			message_add_header(message, bytes_of_json(json_object_array_get_idx(headers, i)),
							   bytes_of_json(json_object_array_get_idx(headers, i + 1)));
	if (!json_object_is_type(headers, json_type_object))
		return;
	json_object_object_foreachC (headers, header)
	{
		bool repeats = json_object_is_type(header.val, json_type_array);

		for (size_t i = 0; i < (repeats ? json_object_array_length(header.val) : 1); i++)
			message_add_header(
				message, bytes_of_text(header.key),
				bytes_of_json(repeats ? json_object_array_get_idx(header.val, i) : header.val));
	}
}

const char *
kcat_unwrap(json_object *envelope, Message *message)
{
	int64 partition = number_in(envelope, "partition");

	/* kcat writes a null payload beside such an error, and that would be taken for a delete. */
	if (has(envelope, "payload_error") || has(envelope, "key_error"))
		return "kcat could not decode this record; dump the topic without -s";
	if (json_c_visit(envelope, 0, find_clamped, NULL) != 0)
		return "an integer has more than 64 bits; leave the payload a string, as kcat writes it";
	if (!is_integer_or_null(envelope, "partition") || !is_integer_or_null(envelope, "offset") ||
		!is_integer_or_null(envelope, "ts"))
		return "\"partition\", \"offset\" and \"ts\" must be integers, as kcat writes them";

	*message = (Message){
		.value = bytes_of_json(json_object_object_get(envelope, "payload")),
		.key = bytes_of_json(json_object_object_get(envelope, "key")),
		.topic = json_object_get_string(json_object_object_get(envelope, "topic")),
		.partition = partition <= PG_INT32_MAX ? Max(partition, -1) : -1,
		.offset = number_in(envelope, "offset"),
		.time_ms = -1,
	};
	if (number_in(envelope, "ts") >= 0)
		message_set_time_ms(message, number_in(envelope, "ts"));
	add_headers(message, json_object_object_get(envelope, "headers"));
	return NULL;
}
