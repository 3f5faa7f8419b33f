/*
 * start.c
 *		Turns "start_from" into offsets, by asking the brokers.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "kafka/start.h"
#include "kafka/topics.h"

#define GROUP_PREFIX "group:"

typedef struct Start
{
	enum
	{
		START_EARLIEST,
		START_LATEST,
		START_TIME,
		START_GROUP,
	} kind;
	int64 time_ms;
	const char *group;
} Start;

static Start
parse_start(const char *start_from)
{
	TimestampTz time;

	if (strcmp(start_from, "earliest") == 0)
		return (Start){START_EARLIEST};
	if (strcmp(start_from, "latest") == 0)
		return (Start){START_LATEST};
	if (strncmp(start_from, GROUP_PREFIX, strlen(GROUP_PREFIX)) == 0 &&
		start_from[strlen(GROUP_PREFIX)] != '\0')
		return (Start){START_GROUP, .group = start_from + strlen(GROUP_PREFIX)};
	if (strspn(start_from, "0123456789") != 4 || start_from[4] != '-')
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid start_from \"%s\"", start_from),
			errhint(
				"It can be \"earliest\", \"latest\", a time such as \"2024-02-01 09:30+01\", or \"group:NAME\"."));
	time = DatumGetTimestampTz(DirectFunctionCall3(timestamptz_in, CStringGetDatum(start_from),
												   InvalidOid, Int32GetDatum(-1)));
	return (Start){START_TIME, .time_ms = Max(time + UNIX_TO_POSTGRES_USECS + 999, 0) / 1000};
}

static int64
offset_in(const PartitionMetadata *partition, Start start)
{
	if (start.kind == START_EARLIEST || (start.kind == START_GROUP && partition->sought < 0))
		return partition->start;
	return start.kind == START_LATEST || partition->sought < 0 ? partition->end : partition->sought;
}

static void
check_group(const Metadata *metadata, const char *group)
{
	bool has_offsets = false;

	for (const TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
		for (int i = 0; i < topic->npartitions; i++)
			has_offsets |= topic->partitions[i].sought >= 0;
	if (metadata->group_has_members)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("consumer group \"%s\" still has members", group),
				errhint("Stop its consumers first, so that its offsets are final."));
	if (!has_offsets)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("consumer group \"%s\" has no offsets for these topics", group),
			errhint("A sink connector's group is named \"connect-\" and the connector's name."));
}

/*
 * A sink that starts in the middle of a log has read no record to recognise it by, so it is given
 * one from just before its start.  We go back two offsets, since the last may be a transaction
 * marker.
 */
static void
take_anchors(MetadataThread *thread, List *offsets)
{
	Metadata *metadata = metadata_thread_prepare(thread);
	ListCell *cell;

	foreach (cell, offsets)
	{
		const PartitionOffset *start = lfirst(cell);

		if (start->next_offset > 0)
			metadata_add_spot_check(metadata_add_topic(metadata, start->topic), start->partition,
									Max(start->next_offset - 2, 0));
	}
	if (metadata->topics != NULL)
		metadata_thread_send_and_wait(thread);
	foreach (cell, offsets)
	{
		PartitionOffset *start = lfirst(cell);
		TopicMetadata *topic = metadata_find_topic(metadata, start->topic);
		SpotCheck *check = topic ? metadata_find_spot_check(topic, start->partition,
															Max(start->next_offset - 2, 0))
								 : NULL;

		if (check != NULL)
			start->anchor = check->found;
	}
}

static void
report_problem(const char *problem, bool is_fatal, const char *start_from)
{
	if (is_fatal)
		ereport(ERROR, errcode(ERRCODE_CONNECTION_FAILURE), errmsg("%s", problem),
				errdetail("The brokers must say where \"%s\" is.", start_from));
	ereport(WARNING, errmsg("%s", problem), errdetail("The sink will keep trying."));
}

List *
start_resolve(const Sink *sink, List *entries, const char *start_from, bool must_succeed)
{
	Start start = parse_start(start_from);
	List *offsets = NIL;
	KafkaOptions *options;
	MetadataThread *thread;
	Metadata *metadata;

	if (entries == NIL)
		return NIL;
	must_succeed |= start.kind != START_EARLIEST;
	options = options_load(sink->server, sink->owner);
	thread = metadata_thread_start(options, start.group ? start.group : options->group);
	metadata = topics_prepare_metadata(thread, entries);
	metadata->wants_time = start.kind == START_TIME;
	metadata->time_ms = start.time_ms;
	metadata->wants_group = start.kind == START_GROUP;
	if (metadata->topics != NULL)
		metadata_thread_send_and_wait(thread);
	if (metadata->error[0] != '\0')
	{
		report_problem(metadata_problem(metadata, options), must_succeed, start_from);
		return NIL;
	}
	if (metadata->topics == NULL)
		ereport(NOTICE, errmsg("no topic matches yet"));

	for (TopicMetadata *topic = metadata->topics; topic != NULL; topic = topic->next)
	{
		char *problem = topic_problem(topic, options);

		/* A topic that does not exist yet is no error: all its records will be later than now. */
		if (problem != NULL)
			report_problem(problem, must_succeed && !topic_is_absent(topic), start_from);
		for (int i = 0; problem == NULL && i < topic->npartitions; i++)
		{
			offsets =
				lappend(offsets, partition_offset_make(pstrdup(topic->name), i,
													   offset_in(&topic->partitions[i], start)));
			((PartitionOffset *) llast(offsets))->topic_id = topic->id;
		}
	}
	if (start.kind == START_GROUP)
		check_group(metadata, start.group);
	if (start.kind != START_EARLIEST)
		take_anchors(thread, offsets);
	return offsets;
}

PartitionOffset *
start_at_offset(const Sink *sink, const char *topic, int32 partition, int64 offset)
{
	KafkaOptions *options = options_load(sink->server, sink->owner);
	const TopicMetadata *found = topics_fetch_metadata(options, list_make1((char *) topic))->topics;
	const PartitionMetadata *range = topic_partition(found, partition);
	PartitionOffset *start = partition_offset_make(topic, partition, offset);

	if (offset < range->start || offset > range->end)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition %d of topic \"%s\" has no offset " INT64_FORMAT, partition, topic,
					   offset),
				errdetail("A sink can start from " INT64_FORMAT " to " INT64_FORMAT " there.",
						  range->start, range->end));
	start->topic_id = found->id;
	take_anchors(metadata_thread_start(options, options->group), list_make1(start));
	return start;
}
