/*
 * record.c
 *		Converts between a Record and its SQL form.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"

#include "compat.h"
#include "decode/record.h"
#include "decode/value.h"

static Bytes
bytes_from_datum(NullableDatum datum)
{
	bytea *bytes;

	if (datum.isnull)
		return (Bytes){NULL, 0};
	bytes = DatumGetByteaPP(datum.value);
	return (Bytes){VARDATA_ANY(bytes), VARSIZE_ANY_EXHDR(bytes)};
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
		record.headers =
			headers_from_jsonb(DatumGetJsonbP(attributes[RECORD_HEADERS].value), &record.nheaders);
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
move_bytes(Bytes bytes, char **room)
{
	if (bytes.data != NULL)
		bytes.data = memcpy(*room, bytes.data, bytes.len);
	*room += bytes.len;
	return bytes;
}

Record
record_copy_to(const Record *record, void *room)
{
	Header *headers = room;
	char *rest = (char *) (headers + record->nheaders);
	Record copy = *record;

	copy.value = move_bytes(record->value, &rest);
	copy.key = move_bytes(record->key, &rest);
	copy.headers = headers;
	for (int i = 0; i < record->nheaders; i++)
	{
		headers[i].name = move_bytes(record->headers[i].name, &rest);
		headers[i].value = move_bytes(record->headers[i].value, &rest);
	}
	return copy;
}

Record
record_copy(const Record *record)
{
	return record_copy_to(record, palloc_extended(record_size(record), MCXT_ALLOC_HUGE));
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

const Value *
value_from_timestamp(TimestampTz time)
{
	char *text;
	Value *value;

	if (time % 1000 == 0)
		return value_from_integer(time / 1000 + UNIX_TO_POSTGRES_USECS / 1000, ENCODING_EPOCH_MS);

	/* Only a record that was made in SQL can have a fraction of a millisecond. */
	text = numeric_normalize(numeric_add_opt_error(
		int64_div_fast_to_numeric(time, 3), int64_to_numeric(UNIX_TO_POSTGRES_USECS / 1000), NULL));
	value = (Value *) value_make(VALUE_NUMBER, text, strlen(text));
	value->encoding = ENCODING_EPOCH_MS;
	return value;
}
