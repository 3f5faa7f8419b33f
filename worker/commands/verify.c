/*
 * verify.c
 *		lww.verify: reads the topics of a table's sinks again, and lists the keys whose rows do
 *		not follow.
 *
 * Offsets, parked records, rows and tombstones are all read with the statement's snapshot.
 * They committed together, so they agree while the sink runs on.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "kafka/topic_scan.h"
#include "kafka/topics.h"
#include "map/row_json.h"
#include "pipeline/pipeline.h"
#include "rule/rules.h"

PG_FUNCTION_INFO_V1(lww_verify);

/*
 * Returns a scan for each worker, up to that worker's own offsets.  Workers advance separately,
 * and the rows of a key reflect only what the key's worker has read.
 */
static TopicScan **
open_committed(const Sink *sink)
{
	QueryRows stored =
		catalog_read("SELECT * FROM lww.sink_offset WHERE sink_id = $1", arg_int4(sink->id));
	KafkaOptions *options = options_load(sink->server, sink->owner);
	Metadata *metadata = topics_fetch_metadata(options, sink->topics);
	TopicScan **scans = palloc(sink->workers * sizeof(TopicScan *));

	for (int worker = 0; worker < sink->workers; worker++)
		scans[worker] = topic_scan_begin(options);
	for (uint64 row = 0; row < stored.count; row++)
	{
		TopicMetadata *topic = metadata_find_topic(metadata, rows_text(stored, row, "topic"));
		int32 partition = rows_int4(stored, row, "partition");
		int32 worker = rows_int4(stored, row, "worker");

		if (worker < sink->workers && topic != NULL && partition < topic->npartitions)
			topic_scan_add(
				scans[worker], topic->name, partition, topic->partitions[partition].start,
				Min(rows_int8(stored, row, "next_offset"), topic->partitions[partition].end));
	}
	return scans;
}

static int
compare_places(const void *left, const void *right)
{
	const Record *a = left;
	const Record *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return a->partition != b->partition ? a->partition - b->partition : strcmp(a->topic, b->topic);
}

/* Returns the parked records that have not been applied, sorted, with only their topic, partition
 * and offset set. */
static Record *
load_parked(const Sink *sink, uint64 *count)
{
	QueryRows rows =
		catalog_read("SELECT topic, partition, kafka_offset FROM lww.parked_record"
					 " WHERE sink_id = $1 AND (topic, partition, kafka_offset) IS NOT NULL"
					 " AND kind <> 'tie'",
					 arg_int4(sink->id));
	Record *places = MemoryContextAllocHuge(CurrentMemoryContext, rows.count * sizeof(Record));

	for (uint64 row = 0; row < rows.count; row++)
		places[row] = (Record){.topic = rows_text(rows, row, "topic"),
							   .partition = rows_int4(rows, row, "partition"),
							   .offset = rows_int8(rows, row, "kafka_offset")};
	qsort(places, rows.count, sizeof(Record), compare_places);
	*count = rows.count;
	return places;
}

static void
add_records(Comparison *comparison, Job *job, TopicScan *scan)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww batch", ALLOCSET_DEFAULT_SIZES);
	uint64 nparked;
	Record *parked = load_parked(job->plan->sink, &nparked);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Record *records;

	for (int count; (count = topic_scan_next(scan, &records)) > 0; MemoryContextReset(context))
	{
		const BatchItem *items = pipeline_map(job, records, count);

		for (int i = 0; i < count; i++)
			if (bsearch(&records[i], parked, nparked, sizeof(Record), compare_places) == NULL)
				for_each_edit (edit, items[i].edits)
					comparison->add(comparison, job->plan->layout, edit);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

/* A sink of the table, with a scan for each of its workers. */
typedef struct Reading
{
	const Sink *sink;
	TopicScan **scans;
} Reading;

/* A sink's topics are read with its owner's credentials, which are not for others to use. */
static List *
open_all_sinks(const Sink *named)
{
	List *readings = NIL;
	ListCell *cell;

	foreach (cell, sinks_of_target(named->target.id))
	{
		const Sink *sink = lfirst(cell);
		Reading *reading;

		if (sink->topics == NIL)
			continue;
		if (!sink_is_callers(sink))
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("must be owner of sink \"%s\"", sink->name),
					errdetail("It writes to the same table, which is judged by all its sinks."));
		reading = palloc(sizeof(Reading));
		*reading = (Reading){sink, open_committed(sink)};
		readings = lappend(readings, reading);
	}
	return readings;
}

static void
add_sink(Comparison *comparison, const Reading *reading)
{
	SinkPlan *plan = plan_open(reading->sink, AccessShareLock);

	for (int worker = 0; worker < reading->sink->workers; worker++)
		add_records(comparison, &(Job){plan, .shares_keys = true, .worker = worker},
					reading->scans[worker]);
	plan_close(plan);
}

static void
return_problem(const Layout *layout, const Row *key, const char *problem, void *arg)
{
	ReturnSetInfo *result = arg;

	tuplestore_putvalues(result->setResult, result->setDesc,
						 (Datum[]){key_to_jsonb(layout, key), CStringGetTextDatum(problem)},
						 (bool[]){false, false});
}

Datum
lww_verify(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, NoLock);
	Comparison *comparison;
	SinkPlan *plan;
	List *readings;
	ListCell *cell;

	rule_check_command(sink, COMMAND_VERIFY, "lww.verify");
	sink_check_has_topics(sink, NULL);
	InitMaterializedSRF(fcinfo, 0);
	readings = open_all_sinks(sink);
	plan = plan_open(sink, AccessShareLock);
	comparison = plan->rule->begin_comparison(plan);
	foreach (cell, readings)
		add_sink(comparison, lfirst(cell));
	comparison->finish(comparison, return_problem, fcinfo->resultinfo);
	plan_close(plan);
	return (Datum) 0;
}
