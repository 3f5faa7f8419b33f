/*
 * record.c
 *		Converts between a Record and its SQL form.
 *
 * Headers are bytes, may be null and may repeat.  In jsonb a header is a string, null, or
 * {"base64": "..."} if it is not text; one that repeats is an array of those.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "common/base64.h"
#include "executor/executor.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "decode/record.h"

#define BASE64_MEMBER "base64"

bytea *
bytes_to_bytea(Bytes bytes)
{
	return (bytea *) cstring_to_text_with_len(bytes.data, bytes.len);
}

char *
bytes_to_server(Bytes utf8)
{
	int encoding = GetDatabaseEncoding();
	size_t room = (size_t) utf8.len * MAX_CONVERSION_GROWTH + 1;
	Oid conversion;
	char *result;

	if (!pg_verify_mbstr(PG_UTF8, utf8.data, utf8.len, true))
		return NULL;
	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return pnstrdup(utf8.data, utf8.len);

	conversion = FindDefaultConversionProc(PG_UTF8, encoding);
	if (!OidIsValid(conversion) || !AllocSizeIsValid(room))
		return NULL;
	result = palloc(room);
	if (pg_do_encoding_conversion_buf(conversion, PG_UTF8, encoding, (unsigned char *) utf8.data,
									  utf8.len, (unsigned char *) result, room, true) < utf8.len)
		return NULL;
	return result;
}

Bytes
bytes_from_server(const char *string, int len)
{
	const char *utf8 = pg_server_to_any(string, len, PG_UTF8);

	return (Bytes){utf8, utf8 == string ? len : strlen(utf8)};
}

static Bytes
bytes_from_datum(NullableDatum datum)
{
	bytea *bytes;

	if (datum.isnull)
		return (Bytes){NULL, 0};
	bytes = DatumGetByteaPP(datum.value);
	return (Bytes){VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)};
}

static void
push_string(JsonbParseState **state, JsonbIteratorToken token, char *string)
{
	JsonbValue value = {.type = jbvString, .val.string = {strlen(string), string}};

	pushJsonbValue(state, token, &value);
}

static char *
to_base64(Bytes bytes)
{
	int room = pg_b64_enc_len(bytes.len);
	char *text = palloc0(room + 1);

	pg_b64_encode(bytes.data, bytes.len, text, room);
	return text;
}

static void
push_header_value(JsonbParseState **state, JsonbIteratorToken token, Bytes bytes)
{
	char *text;

	if (bytes.data == NULL)
		pushJsonbValue(state, token, &(JsonbValue){.type = jbvNull});
	else if ((text = bytes_to_server(bytes)) != NULL)
		push_string(state, token, text);
	else
	{
		pushJsonbValue(state, WJB_BEGIN_OBJECT, NULL);
		push_string(state, WJB_KEY, BASE64_MEMBER);
		push_string(state, WJB_VALUE, to_base64(bytes));
		pushJsonbValue(state, WJB_END_OBJECT, NULL);
	}
}

static int
compare_names(const Header *a, const Header *b)
{
	if (a->name.len != b->name.len)
		return a->name.len - b->name.len;
	return memcmp(a->name.data, b->name.data, a->name.len);
}

/* By name, and then in the record's order. */
static int
compare_headers(const void *left, const void *right)
{
	const Header *a = *(const Header *const *) left;
	const Header *b = *(const Header *const *) right;
	int order = compare_names(a, b);

	return order != 0 ? order : (a > b) - (a < b);
}

static Jsonb *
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

		while (end < count && compare_names(sorted[first], sorted[end]) == 0)
			end++;
		push_string(&state, WJB_KEY,
					name ? name : psprintf("base64:%s", to_base64(sorted[first]->name)));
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
	char *data;

	if (!JsonContainerIsObject(object) || JsonContainerSize(object) != 1)
		return false;
	text = getKeyJsonValueFromContainer(object, BASE64_MEMBER, strlen(BASE64_MEMBER), NULL);
	if (text == NULL || text->type != jbvString)
		return false;
	bytes->data = data = palloc(text->val.string.len);
	bytes->len =
		pg_b64_decode(text->val.string.val, text->val.string.len, data, text->val.string.len);
	return bytes->len >= 0;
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

static void
read_headers(Jsonb *jsonb, Record *record)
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
			header.name = bytes_from_server(member.val.string.val, member.val.string.len);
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
	record->headers = (Header *) headers.data;
	record->nheaders = headers.len / sizeof(Header);
}

Record
record_from_datums(const NullableDatum *attributes)
{
	Record record = {
		.value = bytes_from_datum(attributes[RECORD_VALUE]),
		.key = bytes_from_datum(attributes[RECORD_KEY]),
		.partition = -1,
		.offset = -1,
		.time = DT_NOBEGIN,
	};

	if (!attributes[RECORD_HEADERS].isnull)
		read_headers(DatumGetJsonbP(attributes[RECORD_HEADERS].value), &record);
	if (!attributes[RECORD_TOPIC].isnull)
		record.topic = TextDatumGetCString(attributes[RECORD_TOPIC].value);
	if (!attributes[RECORD_PARTITION].isnull)
		record.partition = DatumGetInt32(attributes[RECORD_PARTITION].value);
	if (!attributes[RECORD_OFFSET].isnull)
		record.offset = DatumGetInt64(attributes[RECORD_OFFSET].value);
	if (!attributes[RECORD_TIME].isnull)
		record.time = DatumGetTimestampTz(attributes[RECORD_TIME].value);
	return record;
}

static NullableDatum
pointer_or_null(const void *pointer)
{
	return (NullableDatum){PointerGetDatum(pointer), pointer == NULL};
}

void
record_to_datums(const Record *record, NullableDatum *attributes)
{
	attributes[RECORD_VALUE] =
		pointer_or_null(record->value.data ? bytes_to_bytea(record->value) : NULL);
	attributes[RECORD_KEY] = pointer_or_null(record->key.data ? bytes_to_bytea(record->key) : NULL);
	attributes[RECORD_HEADERS] = pointer_or_null(
		record->nheaders > 0 ? headers_to_jsonb(record->headers, record->nheaders) : NULL);
	attributes[RECORD_TOPIC] =
		pointer_or_null(record->topic ? cstring_to_text(record->topic) : NULL);
	attributes[RECORD_PARTITION] =
		(NullableDatum){Int32GetDatum(record->partition), record->partition < 0};
	attributes[RECORD_OFFSET] = (NullableDatum){Int64GetDatum(record->offset), record->offset < 0};
	attributes[RECORD_TIME] =
		(NullableDatum){TimestampTzGetDatum(record->time), TIMESTAMP_NOT_FINITE(record->time)};
}

Record
record_from_composite(Datum composite)
{
	HeapTupleHeader tuple = DatumGetHeapTupleHeader(composite);
	NullableDatum attributes[RECORD_NATTS];

	for (int i = 0; i < RECORD_NATTS; i++)
		attributes[i].value = GetAttributeByNum(tuple, i + 1, &attributes[i].isnull);
	return record_from_datums(attributes);
}

Datum
record_to_composite(const Record *record)
{
	TupleDesc desc = RelationNameGetTupleDesc("lww.record");
	NullableDatum attributes[RECORD_NATTS];
	Datum values[RECORD_NATTS];
	bool nulls[RECORD_NATTS];

	record_to_datums(record, attributes);
	for (int i = 0; i < RECORD_NATTS; i++)
	{
		values[i] = attributes[i].value;
		nulls[i] = attributes[i].isnull;
	}
	return HeapTupleGetDatum(heap_form_tuple(desc, values, nulls));
}

static Bytes
bytes_copy(Bytes bytes)
{
	if (bytes.data != NULL)
		bytes.data = memcpy(palloc(bytes.len), bytes.data, bytes.len);
	return bytes;
}

Record
record_copy(const Record *record)
{
	Header *headers = record->nheaders > 0 ? palloc(record->nheaders * sizeof(Header)) : NULL;
	Record copy = *record;

	copy.value = bytes_copy(record->value);
	copy.key = bytes_copy(record->key);
	copy.headers = headers;
	for (int i = 0; i < record->nheaders; i++)
		headers[i] =
			(Header){bytes_copy(record->headers[i].name), bytes_copy(record->headers[i].value)};
	return copy;
}

size_t
record_size(const Record *record)
{
	size_t size = (size_t) record->value.len + record->key.len;

	for (int i = 0; i < record->nheaders; i++)
		size += sizeof(Header) + record->headers[i].name.len + record->headers[i].value.len;
	return size;
}

char *
record_describe(const Record *record, const char *sink)
{
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfo(&text, "sink \"%s\"", sink);
	if (record == NULL)
		return text.data;
	if (record->topic != NULL)
		appendStringInfo(&text, ", topic \"%s\"", record->topic);
	if (record->partition >= 0)
		appendStringInfo(&text, ", partition %d", record->partition);
	if (record->offset >= 0)
		appendStringInfo(&text, ", offset " INT64_FORMAT, record->offset);
	return text.data;
}
