/*
 * audit.c
 *		Reads topics for lww.audit: each record's key, version, and time of arrival.
 *
 * Kafka has no order across partitions, so a record counts as arriving at its timestamp, as it
 * would at a consumer that keeps up.  But it never arrives before an earlier record of its own
 * partition.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/call.h"
#include "catalog/role.h"
#include "convert/json_text.h"
#include "fault.h"
#include "kafka/topic_scan.h"
#include "kafka/topics.h"
#include "map/order.h"
#include "path/condition.h"
#include "registry/schemas.h"

PG_FUNCTION_INFO_V1(lww_audit_read);

#define PROGRESS_INTERVAL_MS 5000

/* The columns of the result. */
enum
{
	OUT_TOPIC,
	OUT_PARTITIONS,
	OUT_PARTITION,
	OUT_OFFSET,
	OUT_ARRIVAL,
	OUT_RAW_KEY,
	OUT_KEY,
	OUT_VERSION,
	OUT_IS_DELETE,
	OUT_CONTENT,
	OUT_PROBLEM,
	OUT_COUNT
};

typedef struct Audit
{
	ReturnSetInfo *result;
	Paths *paths;
	const Decoder *key_decoder;
	Field *key; /* or NULL for the bytes of the record's key */
	Order *version;
	Condition *deleted_when;

	/* The topic that is being read, and the current batch of its records. */
	const TopicMetadata *topic;
	TimestampTz *arrivals; /* by partition */
	int64 unreadable;
	StringInfoData first_problem;
	const Record *records;
	int count;
	int current;
	Datum *values;
	bool *nulls;
} Audit;

static void
set(Audit *audit, int column, Datum value)
{
	audit->values[column] = value;
	audit->nulls[column] = false;
}

static void
begin_row(Audit *audit, const Record *record)
{
	memset(audit->nulls, true, OUT_COUNT * sizeof(bool));
	set(audit, OUT_TOPIC, CStringGetTextDatum(audit->topic->name));
	set(audit, OUT_PARTITIONS, Int32GetDatum(audit->topic->npartitions));
	if (record == NULL)
		return;
	audit->arrivals[record->partition] = Max(audit->arrivals[record->partition], record->time);
	set(audit, OUT_PARTITION, Int32GetDatum(record->partition));
	set(audit, OUT_OFFSET, Int64GetDatum(record->offset));
	set(audit, OUT_ARRIVAL, TimestampTzGetDatum(audit->arrivals[record->partition]));
}

static Bytes
read_key(const Audit *audit, const Record *record)
{
	const Value *key = audit->key != NULL ? field_value(audit->key) : NULL;

	if (audit->key != NULL ? value_is_null(key) : record->key.data == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("record has no %s", audit->key != NULL ? field_path(audit->key) : "key"),
				audit->key == NULL
					? errhint("Name the field that identifies a row, as in key => 'value.id'.")
					: 0);
	return key != NULL ? (Bytes){value_with_text(key)->text, value_with_text(key)->len}
					   : record->key;
}

static void
describe_record(Audit *audit, const Record *record)
{
	bool is_delete;

	paths_begin_record(audit->paths, record, audit->key_decoder);
	set(audit, OUT_KEY, PointerGetDatum(bytes_to_bytea(read_key(audit, record))));
	set(audit, OUT_VERSION,
		DirectFunctionCall3(numeric_in, CStringGetDatum(order_read(audit->version)), InvalidOid,
							Int32GetDatum(-1)));
	is_delete = record->value.data == NULL ||
				(audit->deleted_when != NULL && condition_holds(audit->deleted_when, NULL));
	set(audit, OUT_IS_DELETE, BoolGetDatum(is_delete));
	set(audit, OUT_CONTENT,
		Int64GetDatum(is_delete ? 0
								: hash_bytes_extended((const unsigned char *) record->value.data,
													  record->value.len, 0)));
	if (record->key.data != NULL)
		set(audit, OUT_RAW_KEY, PointerGetDatum(bytes_to_bytea(record->key)));
}

/*
 * Runs in a subtransaction.  It only fills arrays, because the tuplestore may open a temporary
 * file, which would be closed with the subtransaction.
 */
static void
describe_remaining(void *arg)
{
	Audit *audit = arg;

	for (; audit->current < audit->count;
		 audit->current++, audit->values += OUT_COUNT, audit->nulls += OUT_COUNT)
	{
		CHECK_FOR_INTERRUPTS();
		begin_row(audit, &audit->records[audit->current]);
		describe_record(audit, &audit->records[audit->current]);
	}
}

static void
put_batch(Audit *audit, const Record *records, int count)
{
	Datum *values = audit->values = palloc(Max(count, 1) * OUT_COUNT * sizeof(Datum));
	bool *nulls = audit->nulls = palloc(Max(count, 1) * OUT_COUNT * sizeof(bool));
	ErrorData *error;

	audit->records = records;
	audit->count = count;
	audit->current = 0;
	begin_row(audit, NULL);
	while ((error = try_in_subtransaction(describe_remaining, audit)) != NULL)
	{
		if (fault_kind(error, true) != FAULT_BAD)
			ReThrowError(error);
		begin_row(audit, &records[audit->current++]);
		set(audit, OUT_PROBLEM, CStringGetTextDatum(fault_describe(error, NULL)));
		if (audit->unreadable++ == 0)
			appendStringInfoString(&audit->first_problem, fault_describe(error, NULL));
		audit->values += OUT_COUNT;
		audit->nulls += OUT_COUNT;
	}
	for (size_t row = 0; row < Max(count, 1); row++)
		tuplestore_putvalues(audit->result->setResult, audit->result->setDesc,
							 values + row * OUT_COUNT, nulls + row * OUT_COUNT);
}

static void
read_topic(Audit *audit, const KafkaOptions *options)
{
	const TopicMetadata *topic = audit->topic;
	TopicScan *scan = topic_scan_begin(options);
	TimestampTz reported_at = GetCurrentTimestamp();
	bool has_reported = false;
	int64 total = 0;
	int64 done = 0;
	Record *records;

	audit->unreadable = 0;
	initStringInfo(&audit->first_problem);
	audit->arrivals = palloc(topic->npartitions * sizeof(TimestampTz));
	for (int i = 0; i < topic->npartitions; i++)
	{
		audit->arrivals[i] = DT_NOBEGIN;
		topic_scan_add(scan, topic->name, i, topic->partitions[i].start, topic->partitions[i].end);
		total += topic->partitions[i].end - topic->partitions[i].start;
	}
	MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "lww batch", ALLOCSET_DEFAULT_SIZES));
	for (int count; (count = topic_scan_next(scan, &records)) > 0;
		 MemoryContextReset(CurrentMemoryContext))
	{
		put_batch(audit, records, count);
		done += count;
		if (!TimestampDifferenceExceeds(reported_at, GetCurrentTimestamp(), PROGRESS_INTERVAL_MS))
			continue;
		ereport(NOTICE, errmsg("audit: read " INT64_FORMAT " of about " INT64_FORMAT
							   " records of topic \"%s\"",
							   done, total, topic->name));
		reported_at = GetCurrentTimestamp();
		has_reported = true;
	}
	if (done == 0)
		put_batch(audit, NULL, 0);

	/* The cause may quote a record, which does not belong in the log. */
	if (audit->unreadable > 0)
		ereport(WARNING,
				errmsg("audit: could not read " INT64_FORMAT " of the " INT64_FORMAT
					   " records of topic \"%s\"",
					   audit->unreadable, done, topic->name),
				errdetail_log("The caller has been told why."),
				errdetail("The first: %s", audit->first_problem.data));
	if (has_reported || done >= 100000)
		ereport(NOTICE, errmsg("audit: read all " INT64_FORMAT
							   " records of topic \"%s\"; sorting comes next",
							   done, topic->name));
}

Datum
lww_audit_read(PG_FUNCTION_ARGS)
{
	Sink reading = {.server = TextDatumGetCString(call_required(fcinfo, "server")),
					.owner = GetUserId(),
					.format = TextDatumGetCString(call_required(fcinfo, "format")),
					.key_format = "auto"};
	List *topics = strings_from_array((NullableDatum){call_required(fcinfo, "topics")}, "topics");
	KafkaOptions *options = options_load(reading.server, reading.owner);
	Audit audit = {(ReturnSetInfo *) fcinfo->resultinfo,
				   paths_create(sink_decoder(&reading, false)), sink_decoder(&reading, true)};
	char *deleted_when = call_text(fcinfo, "deleted_when");
	char *key = call_text(fcinfo, "key");
	MemoryContext outer = CurrentMemoryContext;
	int level;

	audit.key = key != NULL ? path_parse(audit.paths, key) : NULL;
	audit.version = order_parse(audit.paths, TextDatumGetCString(call_required(fcinfo, "version")));
	audit.deleted_when =
		deleted_when != NULL ? condition_parse(audit.paths, deleted_when, "deleted_when") : NULL;
	topics_check(topics);
	InitMaterializedSRF(fcinfo, 0);

	level = guc_pin_conversion();
	for (audit.topic = topics_fetch_metadata(options, topics)->topics; audit.topic != NULL;
		 audit.topic = audit.topic->next)
	{
		MemoryContext context = AllocSetContextCreate(outer, "lww audit", ALLOCSET_DEFAULT_SIZES);

		MemoryContextSwitchTo(context);
		read_topic(&audit, options);
		MemoryContextSwitchTo(outer);
		MemoryContextDelete(context);
	}
	guc_restore(level);
	return (Datum) 0;
}
