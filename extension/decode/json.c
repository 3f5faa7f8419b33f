/*
 * json.c
 *		The JSON format, as producers really write it.
 */
#include "postgres.h"

#include "port/pg_bswap.h"

#include "compat.h"
#include "decode/connect.h"
#include "decode/json_parser.h"

static bool
starts_with(Bytes bytes, const char *prefix, int len)
{
	return bytes.len >= len && memcmp(bytes.data, prefix, len) == 0;
}

static JsonStatus
parse(Bytes bytes, const Value **document)
{
	JsonParse parse;
	JsonStatus status;

	if (starts_with(bytes, "\xEF\xBB\xBF", 3))
		bytes = (Bytes){bytes.data + 3, bytes.len - 3};

	parse.len = bytes.len;
	parse.text = (char *) palloc(2 * (parse.len + JSON_PADDING) + 1) + JSON_PADDING;
	parse.scalars = parse.text + parse.len + JSON_PADDING;
	memcpy(parse.text, bytes.data, bytes.len);

	/* Most texts fit the first guess.  Room that is not used is never touched. */
	parse.max_values = Min(parse.len / 12 + 16, VALUE_MAX_COUNT);
	parse.values = palloc(parse.max_values * sizeof(Value));
	status = json_parser_run(&parse);
	if (status == JSON_VALUES_FULL && parse.max_values < VALUE_MAX_COUNT)
	{
		pfree(parse.values);
		parse.max_values = Min(parse.len + 1, VALUE_MAX_COUNT);
		parse.values = palloc(parse.max_values * sizeof(Value));
		status = json_parser_run(&parse);
	}
	if (status == JSON_NO_MEMORY)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("Failed while parsing %d bytes of JSON.", bytes.len));
	*document = parse.values;
	return status;
}

const Value *
json_try_parse(Bytes bytes)
{
	const Value *document;

	return parse(bytes, &document) == JSON_OK ? document : NULL;
}

/* What the bytes seem to be, if that is something other than JSON. */
static const char *
other_format(Bytes bytes)
{
	uint32 schema_id;

	if (starts_with(bytes, "\xFF\xFE", 2) || starts_with(bytes, "\xFE\xFF", 2) ||
		starts_with(bytes, "{\0", 2) || starts_with(bytes, "\0{", 2))
		return "It is UTF-16 text, and JSON must be UTF-8.";
	if (starts_with(bytes, "Obj\1", 4) || starts_with(bytes, "\xC3\x01", 2))
		return "It is Avro.";
	if (starts_with(bytes, "\x1F\x8B", 2))
		return "It is compressed with gzip.";
	if (bytes.len < 5 || bytes.data[0] != '\0')
		return NULL;
	memcpy(&schema_id, bytes.data + 1, sizeof(schema_id));
	return psprintf(
		"It looks like Avro or Protobuf: it starts with a schema registry's prefix, for schema %u.",
		pg_ntoh32(schema_id));
}

/* What JavaScript and Python allow outside strings, and JSON does not. */
static const char *
foreign_syntax(Bytes bytes)
{
	bool in_string = false;
	char previous = '\0';

	for (int at = 0; at < bytes.len; at++)
	{
		Bytes rest = {bytes.data + at, bytes.len - at};
		char c = bytes.data[at];

		if (in_string && c == '\\')
			at++;
		in_string ^= c == '"';
		if (in_string || isspace((unsigned char) c))
			continue;
		if (starts_with(rest, "NaN", 3) || starts_with(rest, "Infinity", 8))
			return "It has NaN or Infinity without quotes.";
		if (starts_with(rest, "//", 2) || starts_with(rest, "/*", 2))
			return "It has a comment.";
		if (c == '\'')
			return "It has single quotes.";
		if (previous == ',' && (c == '}' || c == ']'))
			return "It has a comma before a closing bracket.";
		previous = c;
	}
	return "It has a syntax error.";
}

static const char *
syntax_fault(Bytes bytes)
{
	int first = 0;
	int last = bytes.len - 1;

	while (first <= last && isspace((unsigned char) bytes.data[first]))
		first++;
	while (first <= last && isspace((unsigned char) bytes.data[last]))
		last--;
	if (first > last)
		return "It is empty, which is not the same as null.";
	if (bytes.data[first] == '{' && bytes.data[last] != '}')
		return "It starts as an object but does not end as one: it may have been cut off.";
	if (bytes.data[first] == '`')
		return "It is wrapped in Markdown's backticks.";
	return foreign_syntax(bytes);
}

pg_noreturn static void
report_failure(JsonStatus status, Bytes bytes, const char *what)
{
	const char *cause = other_format(bytes);

	if (status == JSON_TOO_DEEP)
		decode_refuse_depth(what);
	if (status == JSON_VALUES_FULL)
		decode_refuse_count(what);

	if (cause == NULL && status == JSON_NOT_UTF8)
		cause = "It has bytes that are not UTF-8.";
	if (cause == NULL && status == JSON_SEVERAL)
		cause = "More text follows the first document: several objects need a record each.";
	ereport(ERROR, errcode(ERRCODE_INVALID_JSON_TEXT),
			errmsg("record's %s is not valid JSON", what),
			errdetail("%s", cause ? cause : syntax_fault(bytes)));
}

/* Takes off what producers wrap a document in: a second encoding, and Connect's schema. */
static JsonStatus
parse_and_unwrap(Bytes bytes, const Value **document)
{
	const Value *inner = connect_decode_known(bytes);
	JsonStatus status = inner != NULL ? JSON_OK : parse(bytes, document);

	if (inner == NULL && status == JSON_OK && (*document)->kind == VALUE_STRING)
	{
		const Value *twice = json_try_parse((Bytes){(*document)->text, (*document)->len});

		if (twice != NULL && twice->kind == VALUE_OBJECT)
			*document = twice;
	}
	if (inner == NULL && status == JSON_OK)
		inner = connect_unwrap(*document);
	if (inner != NULL)
		*document = inner;
	return status;
}

const Value *
json_try_decode(Bytes bytes)
{
	const Value *document = NULL;

	return parse_and_unwrap(bytes, &document) == JSON_OK ? document : NULL;
}

const Value *
json_decode(Bytes bytes, const char *what)
{
	const Value *document = NULL;
	JsonStatus status = parse_and_unwrap(bytes, &document);

	if (status != JSON_OK)
		report_failure(status, bytes, what);
	return document;
}
