/*
 * decode.c
 *		The table of formats, and those that are too simple for a file of their own.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "compat.h"
#include "decode/connect.h"
#include "decode/decode.h"

static const Value *
bytes_decode(Bytes bytes, const char *what)
{
	return value_make(VALUE_BYTES, bytes.data, bytes.len);
}

/*
 * JSON Schema's serializers put an id in front.  The text says all that we use, but another
 * format's bytes might pass for a number.
 */
static Bytes
without_prefix(Bytes bytes, const char *starts)
{
	Frame frame = frame_by_prefix(bytes, NULL);

	return frame.payload.len > 1 && frame.payload.data[0] != '\0' &&
				   strchr(starts, frame.payload.data[0]) != NULL &&
				   frame.id.kind != SCHEMA_ID_NONE && json_try_parse(frame.payload) != NULL
			   ? frame.payload
			   : bytes;
}

/* A key is JSON if it is a JSON object or string.  A number reads the same either way. */
static const Value *
auto_decode(Bytes bytes, const char *what)
{
	bool may_be_json = memchr(bytes.data, '"', bytes.len) != NULL && bytes.data[0] != '[';
	const Value *json = may_be_json ? json_try_decode(without_prefix(bytes, "{\"")) : NULL;

	return json != NULL ? json : bytes_decode(bytes, what);
}

/* As Kafka's own serializers write a Short, an Integer or a Long. */
static const Value *
int_decode(Bytes bytes, const char *what)
{
	char text[MAXINT8LEN + 1];
	int64 number;

	if (bytes.len != 2 && bytes.len != 4 && bytes.len != 8)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("record's %s has %d bytes, and a binary integer has 2, 4 or 8", what, bytes.len),
			errhint("For digits as text, use key_format => 'text'."));
	number = (int64) (int8) bytes.data[0];
	for (int i = 1; i < bytes.len; i++)
		number = number * 256 + (uint8) bytes.data[i];
	return value_make(VALUE_NUMBER, text, pg_lltoa(number, text));
}

static const Value *
framed_json_decode(Bytes bytes, const char *what)
{
	return json_decode(without_prefix(bytes, "{[\""), what);
}

struct Format
{
	const char *name;
	const Value *(*decode)(Bytes bytes, const char *what); /* NULL if it needs a schema */
	bool for_values;
	bool may_have_schema;
};

static const Format formats[] = {
	{"json", framed_json_decode, true},
	{"avro", NULL, true, true},
	{"protobuf", NULL, true, true},
	{"auto", auto_decode, false, true},
	{"text", bytes_decode},
	{"int", int_decode},
	{"bytes", bytes_decode},
};

Decoder *
decoder_create(const char *name, bool is_key)
{
	Decoder *decoder = palloc(sizeof(Decoder));
	StringInfoData names;

	initStringInfo(&names);
	for (const Format *format = formats; format < formats + lengthof(formats); format++)
	{
		if (!is_key && !format->for_values)
			continue;
		*decoder = (Decoder){format, is_key};
		if (strcmp(format->name, name) == 0)
			return decoder;
		appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? " or " : "", format->name);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s \"%s\" is not supported", is_key ? "key_format" : "format", name),
			errhint("It can be %s.", names.data));
}

pg_noreturn static void
report_no_id(const Decoder *decoder, const Frame *frame)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("record's %s names no schema", frame->what),
			json_try_parse(frame->payload) != NULL
				? errdetail("It is JSON.")
				: errdetail("It has neither a schema registry's prefix nor its header."),
			errhint("If it is bare %s, give its schema as \"%s\" in the sink's schemas.",
					decoder->format->name, frame->what));
}

/* Returns NULL, and all the bytes as the payload, if they are to be read without a schema. */
static const WriterSchema *
open_frame(const Decoder *decoder, const Record *record, Frame *frame)
{
	Frame framed;

	*frame = frame_bare(decoder->is_key ? record->key : record->value,
						decoder->is_key ? "key" : "value");
	if (frame->payload.len > RECORD_MAX_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("record's %s is too large", frame->what),
				errdetail("It has %d bytes, and the limit is %d.", frame->payload.len,
						  RECORD_MAX_BYTES));
	if (frame->payload.data == NULL || !decoder->format->may_have_schema ||
		decoder->schemas == NULL)
		return NULL;
	frame->message_name = decoder->bare_message;
	if (decoder->bare != NULL)
		return decoder->bare;

	framed = frame_read(record, decoder->is_key);
	if (framed.id.kind == SCHEMA_ID_NONE && decoder->format->decode == NULL)
		report_no_id(decoder, frame);
	if (framed.id.kind == SCHEMA_ID_NONE)
		return NULL;
	*frame = framed;
	return decoder->schemas->find(decoder->schemas, &frame->id);
}

const Value *
decode(const Decoder *decoder, const Record *record)
{
	Frame frame;
	const WriterSchema *schema = open_frame(decoder, record, &frame);

	if (schema != NULL)
		return schema->decode(schema, &frame);
	return frame.payload.data != NULL ? decoder->format->decode(frame.payload, frame.what) : NULL;
}

const char *
decode_schema_format(const Decoder *decoder, const Record *record)
{
	Frame frame;
	const WriterSchema *schema = open_frame(decoder, record, &frame);

	return schema != NULL ? schema->format : NULL;
}

List *
decode_fields(const Decoder *decoder, const Record *record, List *path)
{
	Frame frame;
	const WriterSchema *schema = open_frame(decoder, record, &frame);

	if (schema != NULL)
		return schema->fields(schema, &frame, path);
	return frame.payload.data != NULL ? connect_fields(json_try_parse(frame.payload), path) : NIL;
}

void
decode_refuse_depth(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("record's %s is nested too deeply", what),
			errdetail("The limit is %d levels.", VALUE_MAX_DEPTH));
}

void
decode_refuse_count(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("record's %s has too many fields and elements", what),
			errdetail("The limit is %d.", VALUE_MAX_COUNT));
}

const Value *
decode_headers(const Record *record)
{
	Value *object = palloc((record->nheaders + 1) * sizeof(Value));

	object[0] = (Value){.text = "", .span = record->nheaders + 1, .kind = VALUE_OBJECT};
	for (int i = 0; i < record->nheaders; i++)
	{
		const Header *header = &record->headers[i];
		Value *member = &object[i + 1];

		*member = header->value.data
					  ? *value_make(VALUE_BYTES, header->value.data, header->value.len)
					  : *value_make(VALUE_NULL, "", 0);
		member->name = header->name.data;
		member->name_len = header->name.len;
	}
	return object;
}
