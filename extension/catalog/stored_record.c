/*
 * stored_record.c
 *		Records in our own tables.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/stored_record.h"

static const struct
{
	const char *name;
	Oid type;
} record_columns[RECORD_NATTS] = {
	{"value", BYTEAOID},
	{"key", BYTEAOID},
	{"headers", JSONBOID},
	{"topic", TEXTOID},
	{"partition", INT4OID},
	{"kafka_offset", INT8OID},
	{"record_time", TIMESTAMPTZOID},
};

void
record_to_args(const Record *record, Arg *args)
{
	NullableDatum attributes[RECORD_NATTS];

	record_to_datums(record, attributes);
	for (int i = 0; i < RECORD_NATTS; i++)
		args[i] = (Arg){record_columns[i].type, attributes[i]};
}

Record
record_from_row(QueryRows rows, uint64 row)
{
	NullableDatum attributes[RECORD_NATTS];

	for (int i = 0; i < RECORD_NATTS; i++)
		attributes[i] = rows_datum(rows, row, record_columns[i].name);
	return record_from_datums(attributes);
}
