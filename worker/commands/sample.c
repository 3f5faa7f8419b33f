/*
 * sample.c
 *		Tries a sink's mapping on records, and writes nothing.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/stored_record.h"
#include "commands/sample.h"
#include "kafka/topic_scan.h"
#include "kafka/topics.h"
#include "pipeline/plan_cache.h"

#define SAMPLE_RECORDS 200
#define SAMPLE_PARTITIONS 4
#define SAMPLE_PATIENCE_MS 2000

/* With fewer records than this, a path that none of them has may well be rare. */
#define TELLING_RECORDS 100

/* The sink's own policy for new fields is set aside meanwhile, so that they are only listed. */
BatchItem *
sample_map(SinkPlan *plan, const Record *records, int count, List **ignored)
{
	NewFields *new_fields = mapping_new_fields(plan->mapping);
	NewFields own = *new_fields;
	BatchItem *items;
	ListCell *cell;

	*new_fields = (NewFields){CurrentMemoryContext, NEW_FIELD_IGNORE, own.own_prefix};
	items = pipeline_map(&(Job){plan, .only_looks = true}, records, count);
	*ignored = NIL;
	foreach (cell, new_fields->fields)
		*ignored = lappend(*ignored, ((NewField *) lfirst(cell))->name);
	*new_fields = own;
	return items;
}

/*
 * Checks NOT NULL, the constraint that most often surprises.  The others could be checked only by
 * writing to the table.
 */
char *
sample_find_missing_value(const Layout *layout, const Edit *edit)
{
	for (int i = 0; !edit_deletes(edit) && i < layout->ncolumns; i++)
		if (column_is_mapped(layout, i) && edit->row.nulls[i] && !edit->row.omitted[i] &&
			!edit->row.unwritten[i] && layout->columns[i].is_required)
			return psprintf("column \"%s\" is NOT NULL, and would be null", layout_name(layout, i));
	return NULL;
}

/* Adds the records that the sink reads next in a partition or, if there are few, its last. */
static bool
add_partition(TopicScan *scan, const TopicMetadata *topic, int32 partition, List *offsets)
{
	const PartitionMetadata *range = &topic->partitions[partition];
	const PartitionOffset *next = offsets_find(offsets, topic->name, partition);
	int64 start =
		Max(Min(next != NULL ? next->next_offset : 0, range->end - SAMPLE_RECORDS), range->start);

	if (!range->answered || start >= range->end)
		return false;
	topic_scan_add(scan, topic->name, partition, start, Min(start + SAMPLE_RECORDS, range->end));
	return true;
}

static TopicScan *
open_sample(const Sink *sink)
{
	TimestampTz deadline = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SAMPLE_PATIENCE_MS);
	KafkaOptions *options = options_load(sink->server, sink->owner);
	MetadataThread *thread = metadata_thread_start(options, options->group);
	TopicScan *scan = topic_scan_begin(options);
	List *offsets = offsets_load(sink->id, SLOWEST_WORKER);
	Metadata *metadata;
	int added = 0;

	metadata_thread_set_deadline(thread, deadline);
	topic_scan_set_deadline(scan, deadline);
	metadata = topics_prepare_metadata(thread, sink->topics);
	if (metadata->topics != NULL)
		metadata_thread_send_and_wait(thread);
	for (const TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
		for (int i = 0; i < topic->npartitions && added < SAMPLE_PARTITIONS; i++)
			added += add_partition(scan, topic, i, offsets);
	return scan;
}

/* Returns how many records there are. */
static int
read_sample(const Sink *sink, Record *sample)
{
	TopicScan *scan = open_sample(sink);
	size_t bytes = 0;
	int total = 0;
	Record *records;

	for (int count; total < SAMPLE_RECORDS && bytes < BATCH_MAX_BYTES &&
					(count = topic_scan_next(scan, &records)) > 0;)
		for (int i = 0; i < count && total < SAMPLE_RECORDS; i++)
		{
			sample[total++] = records[i];
			bytes += record_size(&records[i]);
		}
	return total;
}

static const char *
problem_of(const Layout *layout, const BatchItem *item)
{
	const char *problem = item->fault != NULL ? item->fault->reason : NULL;

	for (const Edit *edit = item->edits; edit != NULL && problem == NULL; edit = edit->next)
		problem = sample_find_missing_value(layout, edit);
	return problem;
}

/* The warnings quote records, and so are not for the server's log. */
static void
warn_of_faults(const SinkPlan *plan, const BatchItem *items, int count)
{
	const BatchItem *first = NULL;
	bool would_stop = false;
	int faulty = 0;

	for (const BatchItem *item = items; item < items + count; item++)
	{
		FaultKind kind = item->fault != NULL ? item->fault->kind : FAULT_BAD;

		if (problem_of(plan->layout, item) == NULL)
			continue;
		first = first != NULL ? first : item;
		would_stop |=
			kind == FAULT_CONFIG || (kind == FAULT_BAD && plan->sink->on_error == ON_ERROR_STOP);
		faulty++;
	}
	if (first != NULL)
		ereport(WARNING_CLIENT_ONLY,
				would_stop ? errmsg("sink \"%s\" would stop at %d of %d sampled records",
									plan->sink->name, faulty, count)
						   : errmsg("sink \"%s\" would park %d of %d sampled records",
									plan->sink->name, faulty, count),
				errdetail("The first is in %s: %s", culprit_describe((Culprit){first->record}),
						  problem_of(plan->layout, first)),
				errhint("See more with SELECT * FROM lww.preview(%s);",
						quote_literal_cstr(plan->sink->name)));
}

static void
warn_of_absent_paths(const Sink *sink, const Selection *selection)
{
	for (int test = 0; test < selection->ntests; test++)
	{
		const PathCount *count = &selection->counts[test];

		if (count->present == 0 && (count->absent >= TELLING_RECORDS || count->near_match != NULL))
			ereport(WARNING_CLIENT_ONLY,
					errmsg("sink \"%s\" would take none of the sampled records", sink->name),
					errdetail("Its %s.", selection_describe_absence(selection, test)));
	}
}

static void
try_sample(void *arg)
{
	const Sink *sink = arg;
	Record *records = palloc(SAMPLE_RECORDS * sizeof(Record));
	int count = read_sample(sink, records);
	SinkPlan *plan = plan_open(sink, AccessShareLock);
	List *ignored;

	warn_of_faults(plan, sample_map(plan, records, count, &ignored), count);
	warn_of_absent_paths(sink, mapping_selection(plan->mapping));
	plan_close(plan);
}

/* The clients close with their memory context. */
void
sample_warn(const Sink *sink)
{
	MemoryContext context;
	MemoryContext outer;
	ErrorData *error;

	/* A sink has offsets once the brokers have answered, and its topics exist. */
	if (sink->topics == NIL || offsets_load(sink->id, SLOWEST_WORKER) == NIL)
		return;
	context = AllocSetContextCreate(CurrentMemoryContext, "lww sample", ALLOCSET_DEFAULT_SIZES);
	outer = MemoryContextSwitchTo(context);
	error = try_in_subtransaction(try_sample, (void *) sink);
	MemoryContextSwitchTo(outer);
	if (error != NULL && error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		ReThrowError(error);
	MemoryContextDelete(context);
}
