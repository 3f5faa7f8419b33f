/*
 * key_formats.c
 *		The formats that only keys can have.
 */
#include "postgres.h"

#include "decode/json.h"
#include "decode/key_formats.h"

static const Value *
bytes_decode(Bytes bytes, const char *what)
{
	return value_make(VALUE_BYTES, bytes.data, bytes.len);
}

const Format text_key_format = {.name = "text", .is_only_for_keys = true, .decode = bytes_decode};
const Format bytes_key_format = {.name = "bytes", .is_only_for_keys = true, .decode = bytes_decode};

/* Reads a Short, an Integer or a Long, as Kafka's own serializers write them. */
static const Value *
int_decode(Bytes bytes, const char *what)
{
	switch (bytes.len)
	{
		case sizeof(int16):
			return value_from_integer((int16) read_big_endian16(bytes.data), ENCODING_NONE);
		case sizeof(int32):
			return value_from_integer((int32) read_big_endian32(bytes.data), ENCODING_NONE);
		case sizeof(int64):
			return value_from_integer((int64) read_big_endian64(bytes.data), ENCODING_NONE);
		default:
			ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
					errmsg("record's %s has %d bytes, and a binary integer has 2, 4 or 8", what,
						   bytes.len),
					errhint("For digits as text, use key_format => 'text'."));
	}
}

const Format int_key_format = {.name = "int", .is_only_for_keys = true, .decode = int_decode};

/*
 * Reads a key as JSON if it is a JSON object or string, and otherwise as text.  A number reads the
 * same either way.
 */
static const Value *
auto_decode(Bytes bytes, const char *what)
{
	bool may_be_json = memchr(bytes.data, '"', bytes.len) != NULL && bytes.data[0] != '[';
	const Value *json = may_be_json ? json_try_decode(json_skip_prefix(bytes, "{\"")) : NULL;

	return json != NULL ? json : bytes_decode(bytes, what);
}

const Format auto_key_format = {
	.name = "auto",
	.is_only_for_keys = true,
	.borrows_schemas = true,
	.decode = auto_decode,
	.fields = json_fields,
};
