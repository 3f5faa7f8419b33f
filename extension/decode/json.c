/*
 * json.c
 *		The JSON format, as producers really write it.
 */
#include "postgres.h"

#include "decode/connect.h"
#include "decode/json.h"

static const Value *
unwrap(const Value *document)
{
	const Value *inner;

	if (document->kind == VALUE_STRING)
	{
		inner = json_try_parse((Bytes){document->text, document->len});
		if (inner != NULL && inner->kind == VALUE_OBJECT)
			document = inner;
	}
	inner = connect_unwrap(document);
	return inner != NULL ? inner : document;
}

const Value *
json_decode(Bytes bytes, const char *what)
{
	const Value *payload = connect_decode_known(bytes);

	return payload != NULL ? payload : unwrap(json_parse(bytes, what));
}

const Value *
json_try_decode(Bytes bytes)
{
	const Value *document = connect_decode_known(bytes);

	if (document != NULL)
		return document;
	document = json_try_parse(bytes);
	return document != NULL ? unwrap(document) : NULL;
}

List *
json_fields(Bytes bytes, List *path)
{
	return connect_fields(json_try_parse(bytes), path);
}

/*
 * JSON Schema's serializers put a schema's id in front of the text, and we have no use for it.  A
 * bare number does not count as JSON here, since a few bytes of Avro might pass for one.
 */
Bytes
json_skip_prefix(Bytes bytes, const char *starts)
{
	Frame frame = frame_by_prefix(bytes, NULL);

	if (frame.id.kind == SCHEMA_ID_NONE || frame.payload.len < 2 || frame.payload.data[0] == '\0' ||
		strchr(starts, frame.payload.data[0]) == NULL)
		return bytes;
	return json_try_parse(frame.payload) != NULL ? frame.payload : bytes;
}

static const Value *
decode_bytes(Bytes bytes, const char *what)
{
	return json_decode(json_skip_prefix(bytes, "{[\""), what);
}

static const Value *
decode_payload(const WriterSchema *schema, const Frame *frame)
{
	return json_decode(frame->payload, frame->what);
}

static List *
no_fields(const WriterSchema *schema, const Frame *frame, List *path)
{
	return NIL;
}

/* Records are not validated against a JSON Schema, so one WriterSchema stands for them all. */
static const WriterSchema *
json_compile(List *texts)
{
	static const WriterSchema any = {"json", decode_payload, no_fields};

	return &any;
}

const Format json_format = {
	.name = "json",
	.decode = decode_bytes,
	.fields = json_fields,
	.compile = json_compile,
	.registry_type = "JSON",
};
