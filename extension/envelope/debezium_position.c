/*
 * debezium_position.c
 *		A Debezium record's position in its source's log, as a version.
 *
 * The version is a bigint[]: the epoch, and then what each connector needs to put changes in
 * the order in which they were committed.  Stored rows hold these, so they must never change.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"

#include "compat.h"
#include "convert/encoding.h"
#include "convert/number.h"
#include "envelope/debezium_position.h"

#define MAX_PARTS 8

typedef struct Parts
{
	Datum values[MAX_PARTS];
	int count;
} Parts;

static void
add(Parts *parts, int64 number)
{
	parts->values[parts->count++] = Int64GetDatum(number);
}

pg_noreturn static void
report_no_position(const char *lacking)
{
	ereport(
		ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("record has no position"),
		errdetail("It lacks %s.", lacking),
		errhint(
			"For flattened records add it to the transform's add.fields. For a connector other than those of PostgreSQL, MySQL, MariaDB, SQL Server and Oracle, give version_columns."));
}

pg_noreturn static void
report_malformed(const char *name, const Value *value)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("source.%s is no position: \"%s\"", name, excerpt(value->text, value->len)));
}

static const Value *
required(const DebeziumRecord *record, const char *name)
{
	const Value *value = debezium_source_field(record, name);

	if (value == NULL)
		report_no_position(psprintf("source.%s", name));
	return value;
}

static int64
integer_or_zero(const Value *value)
{
	return value_is_null(value) ? 0 : number_read_integer(value, INT8OID);
}

/*
 * A change's own LSN says when it was logged, and transactions do not commit in that order.
 * "sequence" puts the previous commit's LSN before it.  The first snapshot has no such commit,
 * and neither has the first transaction after it, which may have been logged earlier.
 */
static void
add_postgresql(const DebeziumRecord *record, Parts *parts)
{
	const Value *text = required(record, "sequence");
	const Value *sequence = json_try_parse((Bytes){text->text, text->len});
	bool before_any_commit;

	if (sequence == NULL || sequence->kind != VALUE_ARRAY || sequence->span != 3 ||
		value_is_container(&sequence[1]) || value_is_container(&sequence[2]))
		report_malformed("sequence", text);
	before_any_commit = sequence[1].kind == VALUE_NULL;
	if (before_any_commit && sequence[2].kind == VALUE_NULL)
		report_malformed("sequence", text);
	if (record->op == 0)
		report_no_position("op");
	add(parts, integer_or_zero(&sequence[1]));
	add(parts, !(before_any_commit && record->op == 'r'));
	add(parts, integer_or_zero(&sequence[2]));
}

/* The file's number outgrows its six digits, so it does not sort as text. */
static void
add_mysql(const DebeziumRecord *record, Parts *parts)
{
	const Value *file = required(record, "file");
	uint32 start = file->len;

	while (start > 0 && isdigit((unsigned char) file->text[start - 1]))
		start--;
	if (start == file->len)
		report_malformed("file", file);
	add(parts, integer_or_zero(value_make(VALUE_NUMBER, file->text + start, file->len - start)));
	add(parts, integer_or_zero(required(record, "pos")));
	add(parts, integer_or_zero(required(record, "row")));
}

/* Three numbers in hex, as in 00000027:00000758:0005. */
static void
add_sqlserver_lsn(const Value *lsn, const char *name, Parts *parts)
{
	const char *at;

	if (lsn == NULL || value_is_text(lsn, "NULL"))
		lsn = value_make(VALUE_STRING, "0:0:0", strlen("0:0:0"));
	at = lsn->text;
	for (int part = 0; part < 3; part++)
	{
		size_t digits = strspn(at, "0123456789abcdefABCDEF");

		if (digits == 0 || digits > 8 || at[digits] != (part < 2 ? ':' : '\0'))
			report_malformed(name, lsn);
		add(parts, strtoll(at, NULL, 16));
		at += digits + 1;
	}
}

/* A snapshot has only the commit's LSN. */
static void
add_sqlserver(const DebeziumRecord *record, Parts *parts)
{
	bool is_snapshot = record->op == 'r';

	add_sqlserver_lsn(required(record, "commit_lsn"), "commit_lsn", parts);
	add_sqlserver_lsn(is_snapshot ? debezium_source_field(record, "change_lsn")
								  : required(record, "change_lsn"),
					  "change_lsn", parts);
	add(parts, integer_or_zero(is_snapshot ? debezium_source_field(record, "event_serial_no")
										   : required(record, "event_serial_no")));
}

/* "scn" is when the change was made, which serves only for a snapshot. */
static void
add_oracle(const DebeziumRecord *record, Parts *parts)
{
	bool is_snapshot = record->op == 'r' && debezium_source_field(record, "commit_scn") == NULL;

	add(parts, integer_or_zero(required(record, is_snapshot ? "scn" : "commit_scn")));

	/* Without it, the changes of one transaction would tie. */
	add(parts, integer_or_zero(record->op == 'r' ? debezium_source_field(record, "txSeq")
												 : required(record, "txSeq")));
}

/* A flattened record may not name its connector, and then a field gives it away. */
static const struct
{
	const char *name;
	const char *telling_field;
	void (*add_position)(const DebeziumRecord *record, Parts *parts);
} connectors[] = {
	{"postgresql", "sequence", add_postgresql},
	{"mysql", "file", add_mysql},
	{"mariadb", "file", add_mysql},
	{"sqlserver", "commit_lsn", add_sqlserver},
	{"oracle", "commit_scn", add_oracle},
	{"oracle", "scn", add_oracle},
};

/* The epoch depends on the record alone, so a replay gives the same one. */
static int
epoch_at(Epochs epochs, TimestampTz time)
{
	int epoch = 0;

	if (epochs.count > 0 && time == DT_NOBEGIN)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("record has no source.ts_ms, which tells its epoch"),
				errhint("For flattened records add it to the transform's add.fields."));
	for (int i = 0; i < epochs.count; i++)
		epoch += epochs.starts[i] <= time;
	return epoch;
}

Datum
debezium_position(const DebeziumRecord *record, Epochs epochs, TimestampTz *source_time)
{
	const Value *name = debezium_source_field(record, "connector");
	const Value *milliseconds = debezium_source_field(record, "ts_ms");
	Parts parts = {0};

	*source_time = DT_NOBEGIN;
	if (milliseconds != NULL)
		*source_time = encoding_read_epoch(&(Value){.text = milliseconds->text,
													.len = milliseconds->len,
													.kind = milliseconds->kind,
													.encoding = ENCODING_EPOCH_MS});
	for (size_t i = 0; i < lengthof(connectors); i++)
	{
		if (name != NULL ? !value_is_text(name, connectors[i].name)
						 : debezium_source_field(record, connectors[i].telling_field) == NULL)
			continue;
		add(&parts, epoch_at(epochs, *source_time));
		connectors[i].add_position(record, &parts);
		return PointerGetDatum(construct_array(parts.values, parts.count, INT8OID, sizeof(int64),
											   FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
	}
	report_no_position(name != NULL
						   ? psprintf("a position that we know, being from connector \"%s\"",
									  excerpt(name->text, name->len))
						   : "source.sequence, file, commit_lsn or commit_scn");
}
