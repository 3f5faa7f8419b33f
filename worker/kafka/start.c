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
offset_in(const SurveyPartition *partition, Start start)
{
	if (start.kind == START_EARLIEST || (start.kind == START_GROUP && partition->sought < 0))
		return partition->start;
	return start.kind == START_LATEST || partition->sought < 0 ? partition->end : partition->sought;
}

static void
check_group(const Survey *survey, const char *group)
{
	bool has_offsets = false;

	for (const SurveyTopic *topic = survey->topics; topic != NULL; topic = topic->next)
		for (int i = 0; i < topic->npartitions; i++)
			has_offsets |= topic->partitions[i].sought >= 0;
	if (survey->group_has_members)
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
 * A sink that starts in the middle has read no record to know the log by, so it is given one
 * from just before.  The very last offset may be a transaction's marker.
 */
static void
take_marks(Surveyor *surveyor, List *positions)
{
	Survey *survey = surveyor_prepare(surveyor);
	ListCell *cell;

	foreach (cell, positions)
	{
		const PartitionOffset *position = lfirst(cell);

		if (position->next_offset > 0)
			survey_add_probe(survey_add_topic(survey, position->topic), position->partition,
							 Max(position->next_offset - 2, 0));
	}
	if (survey->topics != NULL)
		surveyor_send_and_wait(surveyor);
	foreach (cell, positions)
	{
		PartitionOffset *position = lfirst(cell);
		SurveyTopic *topic = survey_find_topic(survey, position->topic);
		Probe *probe =
			topic ? survey_find_probe(topic, position->partition, Max(position->next_offset - 2, 0))
				  : NULL;

		if (probe != NULL)
			position->anchor = probe->found;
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
	List *positions = NIL;
	KafkaOptions *options;
	Surveyor *surveyor;
	Survey *survey;

	if (entries == NIL)
		return NIL;
	must_succeed |= start.kind != START_EARLIEST;
	options = options_load(sink->server, sink->owner);
	surveyor = surveyor_start(options, start.group ? start.group : options->group);
	survey = topics_prepare_survey(surveyor, entries);
	survey->wants_time = start.kind == START_TIME;
	survey->time_ms = start.time_ms;
	survey->wants_group = start.kind == START_GROUP;
	if (survey->topics != NULL)
		surveyor_send_and_wait(surveyor);
	if (survey->error[0] != '\0')
	{
		report_problem(survey_problem(survey, options), must_succeed, start_from);
		return NIL;
	}
	if (survey->topics == NULL)
		ereport(NOTICE, errmsg("no topic matches yet"));

	for (SurveyTopic *topic = survey->topics; topic != NULL; topic = topic->next)
	{
		char *problem = topic_problem(topic, options);

		/* Of a topic that is yet to be made, every record is later than now. */
		if (problem != NULL)
			report_problem(problem, must_succeed && !topic_is_absent(topic), start_from);
		for (int i = 0; problem == NULL && i < topic->npartitions; i++)
		{
			positions =
				lappend(positions, partition_offset_make(pstrdup(topic->name), i,
														 offset_in(&topic->partitions[i], start)));
			((PartitionOffset *) llast(positions))->topic_id = topic->id;
		}
	}
	if (start.kind == START_GROUP)
		check_group(survey, start.group);
	if (start.kind != START_EARLIEST)
		take_marks(surveyor, positions);
	return positions;
}

PartitionOffset *
start_at_offset(const Sink *sink, const char *topic, int32 partition, int64 offset)
{
	KafkaOptions *options = options_load(sink->server, sink->owner);
	const SurveyTopic *found = topics_survey(options, list_make1((char *) topic))->topics;
	const SurveyPartition *range = topic_partition(found, partition);
	PartitionOffset *position = partition_offset_make(topic, partition, offset);

	if (offset < range->start || offset > range->end)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("partition %d of topic \"%s\" has no offset " INT64_FORMAT, partition, topic,
					   offset),
				errdetail("A sink can start from " INT64_FORMAT " to " INT64_FORMAT " there.",
						  range->start, range->end));
	position->topic_id = found->id;
	take_marks(surveyor_start(options, options->group), list_make1(position));
	return position;
}
