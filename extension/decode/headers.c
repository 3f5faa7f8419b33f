/*
 * headers.c
 *		Converts a record's headers to and from jsonb.
 *
 * Headers are bytes, may be null and may repeat.  In jsonb a header is a string, null, or
 * {"base64": "..."} if it is not text; one that repeats is an array of those.  A name that is not
 * text is "base64:...".
 */
#include "postgres.h"

#include "decode/headers.h"
#include "decode/jsonb_build.h"

#define BASE64_MEMBER "base64"
#define BASE64_PREFIX "base64:"

static bool
has_base64_prefix(const char *name, int len)
{
	return len >= strlen(BASE64_PREFIX) && memcmp(name, BASE64_PREFIX, strlen(BASE64_PREFIX)) == 0;
}

static void
push_header_value(JsonbParseState **state, JsonbIteratorToken token, Bytes bytes)
{
	char *text;

	if (bytes.data == NULL)
		pushJsonbValue(state, token, &(JsonbValue){.type = jbvNull});
	else if ((text = bytes_to_server(bytes)) != NULL)
		jsonb_push_text(state, token, text);
	else
	{
		pushJsonbValue(state, WJB_BEGIN_OBJECT, NULL);
		jsonb_push_text(state, WJB_KEY, BASE64_MEMBER);
		jsonb_push_text(state, WJB_VALUE, bytes_to_base64(bytes));
		pushJsonbValue(state, WJB_END_OBJECT, NULL);
	}
}

/* Sorts by name, and keeps the headers of one name in the record's order. */
static int
compare_headers(const void *left, const void *right)
{
	const Header *a = *(const Header *const *) left;
	const Header *b = *(const Header *const *) right;
	int order = bytes_compare(a->name, b->name);

	return order != 0 ? order : (a > b) - (a < b);
}

Jsonb *
headers_to_jsonb(const Header *headers, int count)
{
	const Header **sorted = palloc(count * sizeof(Header *));
	JsonbParseState *state = NULL;

	for (int i = 0; i < count; i++)
		sorted[i] = &headers[i];
	qsort(sorted, count, sizeof(Header *), compare_headers);

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (int first = 0, end = 0; first < count; first = end)
	{
		char *name = bytes_to_server(sorted[first]->name);

		while (end < count && bytes_compare(sorted[first]->name, sorted[end]->name) == 0)
			end++;
		jsonb_push_text(&state, WJB_KEY,
						name != NULL && !has_base64_prefix(name, strlen(name))
							? name
							: psprintf(BASE64_PREFIX "%s", bytes_to_base64(sorted[first]->name)));
		if (end - first == 1)
		{
			push_header_value(&state, WJB_VALUE, sorted[first]->value);
			continue;
		}
		pushJsonbValue(&state, WJB_BEGIN_ARRAY, NULL);
		for (int i = first; i < end; i++)
			push_header_value(&state, WJB_ELEM, sorted[i]->value);
		pushJsonbValue(&state, WJB_END_ARRAY, NULL);
	}
	return JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL));
}

static bool
read_base64_form(JsonbContainer *object, Bytes *bytes)
{
	JsonbValue *text;

	if (!JsonContainerIsObject(object) || JsonContainerSize(object) != 1)
		return false;
	text = getKeyJsonValueFromContainer(object, BASE64_MEMBER, strlen(BASE64_MEMBER), NULL);
	return text != NULL && text->type == jbvString &&
		   bytes_from_base64(text->val.string.val, text->val.string.len, bytes);
}

static Bytes
header_name_from_jsonb(const JsonbValue *key)
{
	const char *name = key->val.string.val;
	int len = key->val.string.len;
	Bytes bytes;

	if (has_base64_prefix(name, len) &&
		bytes_from_base64(name + strlen(BASE64_PREFIX), len - strlen(BASE64_PREFIX), &bytes))
		return bytes;
	return bytes_from_server(name, len);
}

/* A header that is given as a number, a boolean or an object is its JSON text. */
static Bytes
header_value_from_jsonb(JsonbValue *value)
{
	Bytes bytes = {NULL, 0};
	char *json;

	if (value->type == jbvString)
		return bytes_from_server(value->val.string.val, value->val.string.len);
	if (value->type == jbvNull ||
		(value->type == jbvBinary && read_base64_form(value->val.binary.data, &bytes)))
		return bytes;
	json = JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0);
	return bytes_from_server(json, strlen(json));
}

const Header *
headers_from_jsonb(Jsonb *jsonb, int *count)
{
	JsonbIterator *members = JsonbIteratorInit(&jsonb->root);
	JsonbIteratorToken token;
	JsonbValue member;
	StringInfoData headers;
	Header header = {0};

	if (!JB_ROOT_IS_OBJECT(jsonb))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("headers must be a JSON object"),
				errhint("Write them as {\"name\": \"value\"}."));

	initStringInfo(&headers);
	while ((token = JsonbIteratorNext(&members, &member, true)) != WJB_DONE)
	{
		JsonbContainer *repeats = NULL;

		if (token == WJB_KEY)
			header.name = header_name_from_jsonb(&member);
		if (token != WJB_VALUE)
			continue;
		if (member.type == jbvBinary && JsonContainerIsArray(member.val.binary.data))
			repeats = member.val.binary.data;
		for (uint32 i = 0; i < (repeats ? JsonContainerSize(repeats) : 1); i++)
		{
			header.value = header_value_from_jsonb(
				repeats ? getIthJsonbValueFromContainer(repeats, i) : &member);
			appendBinaryStringInfo(&headers, (char *) &header, sizeof(header));
		}
	}
	*count = headers.len / sizeof(Header);
	return (Header *) headers.data;
}
