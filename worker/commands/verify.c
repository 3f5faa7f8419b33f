/*
 * verify.c
 *		lww.verify: reads a sink's topics again, and lists the keys whose rows do not follow.
 *
 * Offsets, parked records, rows and tombstones are all read with the statement's snapshot.
 * They committed together, so they agree while the sink runs on.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "apply/batch.h"
#include "apply/compare.h"
#include "apply/keys.h"
#include "kafka/reader.h"
#include "kafka/topics.h"

PG_FUNCTION_INFO_V1(lww_verify);

/* A Reader for each worker, since each has come its own way, which is how far its keys are read. */
static Reader **
open_committed(const Sink *sink)
{
	Rows stored =
		catalog_read("SELECT * FROM lww.sink_offset WHERE sink_id = $1", arg_int4(sink->id));
	KafkaOptions *options = options_load(sink->server, sink->owner);
	Survey *survey = topics_survey(options, sink->topics);
	Reader **readers = palloc(sink->workers * sizeof(Reader *));

	for (int worker = 0; worker < sink->workers; worker++)
		readers[worker] = reader_open(options);
	for (uint64 row = 0; row < stored.count; row++)
	{
		SurveyTopic *topic = survey_find_topic(survey, rows_text(stored, row, "topic"));
		int32 partition = rows_int4(stored, row, "partition");
		int32 worker = rows_int4(stored, row, "worker");

		if (worker < sink->workers && topic != NULL && partition < topic->npartitions)
			reader_add(
				readers[worker], topic->name, partition, topic->partitions[partition].start,
				Min(rows_int8(stored, row, "next_offset"), topic->partitions[partition].end));
	}
	return readers;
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

/* Sorted, with only their places set. */
static Record *
load_parked(const Sink *sink, uint64 *count)
{
	Rows rows = catalog_read("SELECT topic, partition, kafka_offset FROM lww.parked_record"
							 " WHERE sink_id = $1 AND (topic, partition, kafka_offset) IS NOT NULL",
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
add_records(Comparison *comparison, SinkPlan *plan, Reader *reader)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww batch", ALLOCSET_DEFAULT_SIZES);
	uint64 nparked;
	Record *parked = load_parked(plan->sink, &nparked);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Record *records;

	for (int count; (count = reader_next(reader, &records)) > 0; MemoryContextReset(context))
	{
		Verdict *verdicts = batch_map(plan, records, count, BATCH_OWN_KEYS);

		for (int i = 0; i < count; i++)
			if (verdicts[i].change != NULL &&
				bsearch(&records[i], parked, nparked, sizeof(Record), compare_places) == NULL)
				comparison_add(comparison, verdicts[i].change);
	}
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

static void
return_problem(const Layout *layout, const Change *key, const char *problem, void *arg)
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
	Reader **readers;

	sink_check_versioned(sink, "lww.verify");
	sink_check_has_topics(sink, NULL);
	InitMaterializedSRF(fcinfo, 0);
	readers = open_committed(sink);
	plan = plan_open(sink, AccessShareLock);
	comparison = comparison_begin(plan->layout);
	for (plan->worker = 0; plan->worker < sink->workers; plan->worker++)
		add_records(comparison, plan, readers[plan->worker]);
	comparison_finish(comparison, return_problem, fcinfo->resultinfo);
	plan_close(plan);
	return (Datum) 0;
}
