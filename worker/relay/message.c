/*
 * message.c
 *		Puts a message's headers, offset and time in the forms that lww.record takes.
 *
 * Whatever a header holds, the database must accept it as jsonb, or the whole batch would fail.
 */
#include "postgres_fe.h"

#include "common/logging.h"
#include "mb/pg_wchar.h"

#include "message.h"
#include "compat.h"

/* The path "offset" reads this header, where a record has no offset of its own. */
#define WIDE_OFFSET_HEADER "lww.offset"

#define REJECTED_TIME_HEADER "lww.timestamp"

#define BASE64_PREFIX "base64:"

bool database_is_utf8;

bool
is_database_text(Bytes bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		if (bytes.data[i] == '\0' || IS_HIGHBIT_SET(bytes.data[i]))
			return database_is_utf8 &&
				   pg_encoding_verifymbstr(PG_UTF8, bytes.data, bytes.len) == bytes.len;
	return true;
}

Bytes
bytes_of_text(const char *text)
{
	return (Bytes){text, text != NULL ? strlen(text) : 0};
}

Bytes
bytes_of_json(json_object *value)
{
	if (json_object_is_type(value, json_type_string))
		return (Bytes){json_object_get_string(value), json_object_get_string_len(value)};
	return bytes_of_text(
		value == NULL ? NULL
					  : json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE));
}

static char *
to_base64(const char *prefix, Bytes bytes)
{
	int room = pg_b64_enc_len(bytes.len);
	char *text = pg_malloc(strlen(prefix) + room + 1);
	char *digits = stpcpy(text, prefix);

	digits[pg_b64_encode((const void *) bytes.data, bytes.len, digits, room)] = '\0';
	return text;
}

static json_object *
header_value(Bytes value)
{
	json_object *wrapper;
	char *text;

	if (value.data == NULL)
		return NULL;
	if (is_database_text(value))
		return json_object_new_string_len(value.data, value.len);
	wrapper = json_object_new_object();
	text = to_base64("", value);
	json_object_object_add(wrapper, "base64", json_object_new_string(text));
	free(text);
	return wrapper;
}

/* Each name has an array of its values, since a header may repeat. */
void
message_add_header(Message *message, Bytes name, Bytes value)
{
	bool is_plain =
		is_database_text(name) && (name.len < strlen(BASE64_PREFIX) ||
								   memcmp(name.data, BASE64_PREFIX, strlen(BASE64_PREFIX)) != 0);
	char *member = is_plain ? pnstrdup(name.len > 0 ? name.data : "", name.len)
							: to_base64(BASE64_PREFIX, name);
	json_object *values;

	if (message->headers == NULL)
		message->headers = json_object_new_object();
	if (!json_object_object_get_ex(message->headers, member, &values))
	{
		values = json_object_new_array_ext(1);
		json_object_object_add(message->headers, member, values);
	}
	json_object_array_add(values, header_value(value));
	free(member);
}

void
message_set_offset(Message *message, const char *digits)
{
	errno = 0;
	message->offset = strtoll(digits, NULL, 10);
	if (errno != ERANGE)
		return;
	message->offset = -1;
	message_add_header(message, bytes_of_text(WIDE_OFFSET_HEADER), bytes_of_text(digits));
}

void
message_set_time_ms(Message *message, uint64 time_ms)
{
	if (time_ms <= LAST_TIME_MS)
		message->time_ms = time_ms;
	else
		message_reject_time(message, time_ms, "in milliseconds it is after the year 9999");
}

/* We do not stop, since the sink may never read the time.  One that needs it parks the message. */
void
message_reject_time(Message *message, uint64 number, const char *reason)
{
	static bool has_warned;
	char *digits = psprintf(UINT64_FORMAT, number);

	message_add_header(message, bytes_of_text(REJECTED_TIME_HEADER), bytes_of_text(digits));
	if (!has_warned)
	{
		pg_log_warning("cannot read timestamp %s: %s", digits, reason);
		pg_log_warning_detail("Such messages have no time. The number is in their header \"%s\".",
							  REJECTED_TIME_HEADER);
	}
	has_warned = true;
	free(digits);
}
