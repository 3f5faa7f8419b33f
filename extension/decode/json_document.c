/*
 * json_document.c
 *		Gives the JSON parser its memory, and turns its failures into errors.
 */
#include "postgres.h"

#include "decode/frame.h"
#include "decode/json_document.h"
#include "decode/json_parser.h"

static bool
starts_with(Bytes bytes, const char *prefix, int len)
{
	return bytes.len >= len && memcmp(bytes.data, prefix, len) == 0;
}

/* Sets parse->values to the document, or else leaves in "parse" where the text is at fault. */
static JsonStatus
run_parser(Bytes bytes, JsonParse *parse)
{
	JsonStatus status;

	if (starts_with(bytes, "\xEF\xBB\xBF", 3))
		bytes = (Bytes){bytes.data + 3, bytes.len - 3};

	/* One allocation holds the padding, the text, more padding, and the scalars. */
	parse->len = bytes.len;
	parse->text = (char *) palloc(2 * (parse->len + JSON_PADDING) + 1) + JSON_PADDING;
	parse->scalars = parse->text + parse->len + JSON_PADDING;
	memcpy(parse->text, bytes.data, bytes.len);

	/* Most texts have 12 bytes or more for each Value.  Any other is parsed a second time. */
	parse->max_values = Min(parse->len / 12 + 16, VALUE_MAX_COUNT);
	parse->values = palloc(parse->max_values * sizeof(Value));
	status = json_parser_run(parse);
	if (status == JSON_VALUES_FULL && parse->max_values < VALUE_MAX_COUNT)
	{
		pfree(parse->values);
		parse->max_values = Min(parse->len + 1, VALUE_MAX_COUNT);
		parse->values = palloc(parse->max_values * sizeof(Value));
		status = json_parser_run(parse);
	}
	if (status == JSON_NO_MEMORY)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("Failed while parsing %d bytes of JSON.", bytes.len));
	return status;
}

const Value *
json_try_parse(Bytes bytes)
{
	JsonParse parse;

	return run_parser(bytes, &parse) == JSON_OK ? parse.values : NULL;
}

/* Says what the bytes are instead, if their start shows it.  The sink's format is then wrong. */
static const char *
describe_other_format(Bytes bytes)
{
	SchemaId id = frame_by_prefix(bytes, NULL).id;

	if (starts_with(bytes, "\xFF\xFE", 2) || starts_with(bytes, "\xFE\xFF", 2) ||
		starts_with(bytes, "{\0", 2) || starts_with(bytes, "\0{", 2))
		return "It is UTF-16 text, and JSON must be UTF-8.";
	if (starts_with(bytes, "Obj\1", 4) || starts_with(bytes, "\xC3\x01", 2))
		return "It is Avro.";
	if (starts_with(bytes, "\x1F\x8B", 2))
		return "It is compressed with gzip.";
	if (id.kind == SCHEMA_ID_NONE)
		return NULL;
	return psprintf(
		"It looks like Avro or Protobuf: it starts with a schema registry's prefix, for schema %s.",
		schema_id_text(&id));
}

/* Says where the parser stopped, counting from 1, and quotes the text from there on. */
static const char *
describe_at(const char *fault, const JsonParse *parse, Bytes bytes)
{
	int rest = parse->len - parse->failed_at;

	return psprintf("It has %s at byte %d: %s", fault, bytes.len - rest + 1,
					excerpt(parse->text + parse->failed_at, rest));
}

static const char *
describe_failure(JsonStatus status, const JsonParse *parse, Bytes bytes)
{
	switch (status)
	{
		case JSON_EMPTY:
			return "It is empty, which is not the same as null.";
		case JSON_NOT_UTF8:
			return "It has bytes that are not UTF-8.";
		case JSON_ENDS_EARLY:
			return "It ends too soon: it may have been cut off.";
		case JSON_UNCLOSED_STRING:
			return "It has a string with no closing quote: it may have been cut off.";
		case JSON_CONTROL_CHARACTER:
			return "It has a line break or another control character that is not escaped in a string.";
		case JSON_BAD_ESCAPE:
			return describe_at("a string with an invalid escape", parse, bytes);
		case JSON_BAD_VALUE:
			return describe_at("something other than a JSON value", parse, bytes);
		case JSON_SEVERAL:
			return "More text follows the first document: several objects need a record each.";
		default:
			return describe_at("a syntax error", parse, bytes);
	}
}

const Value *
json_parse(Bytes bytes, const char *what)
{
	JsonParse parse;
	JsonStatus status = run_parser(bytes, &parse);
	const char *cause;

	if (status == JSON_OK)
		return parse.values;
	if (status == JSON_TOO_DEEP)
		value_refuse_depth(what);
	if (status == JSON_VALUES_FULL)
		value_refuse_count(what);
	if ((cause = describe_other_format(bytes)) == NULL)
		cause = describe_failure(status, &parse, bytes);
	ereport(ERROR, errcode(ERRCODE_INVALID_JSON_TEXT),
			errmsg("record's %s is not valid JSON", what), errdetail("%s", cause));
}
