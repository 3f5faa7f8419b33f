/*
 * peek.c
 *		lww.peek and lww.preview: a look at a topic, and at what a sink would make of it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "catalog/call.h"
#include "commands/sample.h"
#include "kafka/start.h"
#include "kafka/topic_scan.h"
#include "kafka/topics.h"
#include "map/row_json.h"
#include "pipeline/pipeline.h"
#include "rule/rule.h"

PG_FUNCTION_INFO_V1(lww_peek);
PG_FUNCTION_INFO_V1(lww_preview);

typedef void (*RecordShower)(ReturnSetInfo *result, const Record *record, void *arg);

static int64
limit_from_call(FunctionCallInfo fcinfo)
{
	NullableDatum limit = call_argument(fcinfo, "max_records").datum;

	if (!limit.isnull && DatumGetInt64(limit.value) < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("max_records must not be negative"));
	return limit.isnull ? PG_INT64_MAX : DatumGetInt64(limit.value);
}

static void
show_records(FunctionCallInfo fcinfo, TopicScan *scan, int64 limit, RecordShower show, void *arg)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww peek", ALLOCSET_DEFAULT_SIZES);
	MemoryContext outer = MemoryContextSwitchTo(context);
	Record *records;

	for (int count; limit > 0 && (count = topic_scan_next(scan, &records)) > 0;
		 MemoryContextReset(context))
		for (int i = 0; i < count && limit > 0; i++, limit--)
			show((ReturnSetInfo *) fcinfo->resultinfo, &records[i], arg);
	MemoryContextSwitchTo(outer);
	MemoryContextDelete(context);
}

static void
put_row(ReturnSetInfo *result, const NullableDatum *row)
{
	Datum *values = palloc(result->setDesc->natts * sizeof(Datum));
	bool *nulls = palloc(result->setDesc->natts * sizeof(bool));

	for (int i = 0; i < result->setDesc->natts; i++)
	{
		values[i] = row[i].value;
		nulls[i] = row[i].isnull;
	}
	tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
}

static NullableDatum
as_text(Bytes bytes)
{
	return arg_text(bytes.data != NULL ? bytes_to_server(bytes) : NULL).datum;
}

static void
show_raw(ReturnSetInfo *result, const Record *record, void *arg)
{
	NullableDatum parts[RECORD_NATTS];

	record_to_datums(record, parts);
	put_row(result,
			(NullableDatum[]){parts[RECORD_TOPIC], parts[RECORD_PARTITION], parts[RECORD_OFFSET],
							  parts[RECORD_TIME], as_text(record->key), as_text(record->value),
							  parts[RECORD_HEADERS], parts[RECORD_KEY], parts[RECORD_VALUE]});
}

/* Adds each partition from "back" records before its start.  Is there anything to read? */
static bool
add_ranges(TopicScan *scan, const Metadata *metadata, List *starts, int64 back)
{
	bool any = false;
	ListCell *cell;

	foreach (cell, starts)
	{
		const PartitionOffset *from = lfirst(cell);
		const TopicMetadata *topic = metadata_find_topic(metadata, from->topic);
		const PartitionMetadata *range = topic != NULL && from->partition < topic->npartitions
											 ? &topic->partitions[from->partition]
											 : NULL;

		if (range == NULL)
			continue;
		topic_scan_add(scan, topic->name, from->partition,
					   Max(from->next_offset - back, range->start), range->end);
		any |= Max(from->next_offset - back, range->start) < range->end;
	}
	return any;
}

Datum
lww_peek(PG_FUNCTION_ARGS)
{
	Sink asker = {.server = TextDatumGetCString(call_required(fcinfo, "server")),
				  .owner = GetUserId()};
	List *topics = list_make1(TextDatumGetCString(call_required(fcinfo, "topic")));
	char *start_from = TextDatumGetCString(call_required(fcinfo, "start_from"));
	NullableDatum partition = call_argument(fcinfo, "partition").datum;
	NullableDatum offset = call_argument(fcinfo, "kafka_offset").datum;
	int64 limit = limit_from_call(fcinfo);
	bool from_end = offset.isnull && strcmp(start_from, "latest") == 0;
	KafkaOptions *options = options_load(asker.server, asker.owner);
	TopicScan *scan = topic_scan_begin(options);
	List *starts;
	Metadata *metadata;

	topics_check(topics);
	if ((!offset.isnull && partition.isnull) || (!partition.isnull && topics_have_pattern(topics)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("kafka_offset needs a partition, and a partition needs one topic"));
	metadata = topics_fetch_metadata(options, topics);
	if (!partition.isnull)
		topic_partition(metadata->topics, DatumGetInt32(partition.value));

	if (!offset.isnull)
		starts = list_make1(start_at_offset(
			&asker, linitial(topics), DatumGetInt32(partition.value), DatumGetInt64(offset.value)));
	else
	{
		starts = start_resolve(&asker, topics, start_from, true);
		if (!partition.isnull && DatumGetInt32(partition.value) < list_length(starts))
			starts = list_make1(list_nth(starts, DatumGetInt32(partition.value)));
	}

	InitMaterializedSRF(fcinfo, 0);
	add_ranges(scan, metadata, starts, from_end ? limit : 0);
	show_records(fcinfo, scan, from_end ? PG_INT64_MAX : limit, show_raw, NULL);
	return (Datum) 0;
}

/* For a record that has just been skipped. */
static char *
find_absent_path(const Selection *selection)
{
	for (int test = 0; test < selection->ntests; test++)
		if (selection->counts[test].absent > 0)
			return selection_describe_absence(selection, test);
	return NULL;
}

static const char *
action_name(const SinkPlan *plan, const BatchItem *item, const Edit *edit)
{
	if (item->fault != NULL)
		return item->fault->kind == FAULT_WAITING  ? "wait"
			   : item->fault->kind == FAULT_CONFIG ? "stop"
												   : "bad";
	if (edit == NULL)
		return "skip";
	if (edit->action == ACTION_UPSERT)
		return plan->rule->upsert_name;
	return edit->action == ACTION_TRUNCATE ? "truncate" : "delete";
}

/* "edit" is NULL for a record that gives none. */
static void
show_edit(ReturnSetInfo *result, const SinkPlan *plan, const BatchItem *item, const Edit *edit,
		  List *ignored)
{
	const char *problem = edit != NULL ? sample_find_missing_value(plan->layout, edit)
						  : item->fault != NULL
							  ? item->fault->reason
							  : find_absent_path(mapping_selection(plan->mapping));
	NullableDatum parts[RECORD_NATTS];

	record_to_datums(item->record, parts);
	put_row(result,
			(NullableDatum[]){parts[RECORD_TOPIC],
							  parts[RECORD_PARTITION],
							  parts[RECORD_OFFSET],
							  arg_text(action_name(plan, item, edit)).datum,
							  {edit != NULL ? edit_to_jsonb(plan->layout, edit) : 0, edit == NULL},
							  arg_strings(ignored).datum,
							  arg_text(problem).datum});
}

static void
show_mapped(ReturnSetInfo *result, const Record *record, void *arg)
{
	SinkPlan *plan = arg;
	List *ignored;
	const BatchItem *item = sample_map(plan, record, 1, &ignored);

	if (item->edits == NULL)
		show_edit(result, plan, item, NULL, ignored);
	for_each_edit (edit, item->edits)
		show_edit(result, plan, item, edit, ignored);
}

/* The sink's next records or, if it has read them all, its last. */
static TopicScan *
open_next_records(const Sink *sink, int64 limit)
{
	KafkaOptions *options = options_load(sink->server, sink->owner);
	Metadata *metadata = topics_fetch_metadata(options, sink->topics);
	List *starts = offsets_load(sink->id, SLOWEST_WORKER);
	TopicScan *scan = topic_scan_begin(options);

	if (starts == NIL)
		starts = start_resolve(sink, sink->topics, "earliest", true);
	if (!add_ranges(scan, metadata, starts, 0))
		add_ranges(scan, metadata, starts, limit);
	return scan;
}

Datum
lww_preview(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_from_call(fcinfo, NoLock);
	NullableDatum given = call_argument(fcinfo, "records").datum;
	int64 limit = limit_from_call(fcinfo);
	TopicScan *scan = NULL;
	SinkPlan *plan;

	if (given.isnull)
		sink_check_has_topics(sink, "Pass some records.");
	InitMaterializedSRF(fcinfo, 0);
	if (given.isnull)
		scan = open_next_records(sink, limit);

	plan = plan_open(sink, AccessShareLock);
	if (given.isnull)
		show_records(fcinfo, scan, limit, show_mapped, plan);
	else
	{
		ArrayIterator elements = array_create_iterator(DatumGetArrayTypeP(given.value), 0, NULL);
		NullableDatum element;

		while (array_iterate(elements, &element.value, &element.isnull))
		{
			Record record;

			if (element.isnull)
				continue;
			record = record_from_composite(element.value);
			show_mapped((ReturnSetInfo *) fcinfo->resultinfo, &record, plan);
		}
	}
	plan_close(plan);
	return (Datum) 0;
}
