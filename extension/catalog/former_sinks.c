/*
 * former_sinks.c
 *		Keeps what a sink leaves to its table, until another sink takes it over.
 *
 * Offsets and queues stay in their own tables, under an id that no sink has.  A row of
 * lww.former_sink says whose they were.
 *
 * A table with versions needs no offsets, since its next sink can read everything again.  A log
 * does, or it would get its records twice.  And where the version is the offset, the fingerprints
 * are all that can tell the next sink that its topic is not the one that the rows came from.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "catalog/former_sinks.h"

#define FORMER_SINKS "(SELECT id FROM lww.former_sink WHERE target_id = $1)"

static bool
is_log(const Sink *sink)
{
	return sink->target.version_columns == NIL;
}

/* This asks the settings and not a plan, since a sink whose plan fails must be droppable. */
static bool
takes_version_from_offset(const Sink *sink)
{
	return sink->columns != NULL &&
		   catalog_query("SELECT WHERE $1 -> $2 @? 'strict $.** ? (@ == \"offset\")'",
						 arg_datum(JSONBOID, JsonbPGetDatum(sink->columns)),
						 arg_text(linitial(sink->target.version_columns)))
				   .count > 0;
}

/* It has only an id and a number of workers, which is all that offsets_store() asks. */
static Sink
add_former_sink(const Sink *sink)
{
	QueryRows rows = catalog_query(
		"INSERT INTO lww.former_sink (target_id, name, server) VALUES ($1, $2, $3) RETURNING id",
		arg_int4(sink->target.id), arg_text(sink->name), arg_text(sink->server));

	return (Sink){.id = rows_int4(rows, 0, "id"), .workers = 1};
}

static void
remove_empty_former_sinks(const Target *target)
{
	catalog_query("DELETE FROM lww.former_sink f WHERE target_id = $1"
				  " AND NOT EXISTS (SELECT FROM lww.sink_offset WHERE sink_id = f.id)"
				  " AND NOT EXISTS (SELECT FROM lww.queue WHERE sink_id = f.id)",
				  arg_int4(target->id));
}

void
former_sink_leave_offsets(const Sink *sink, List *offsets)
{
	Sink former;

	if (offsets == NIL || !(is_log(sink) || takes_version_from_offset(sink)))
		return;
	former = add_former_sink(sink);
	offsets_store(&former, offsets, false);
}

/*
 * Several sinks may have read a topic of this name, so we take the likeliest.  One of another
 * server will do: that may be the same cluster, and if it is not, the fingerprints stop the sink.
 */
static List *
take_likeliest(const Sink *sink, const char *topic)
{
	QueryRows rows = catalog_query(
		"SELECT id FROM lww.former_sink f WHERE target_id = $1"
		" AND EXISTS (SELECT FROM lww.sink_offset WHERE sink_id = f.id AND topic = $2)"
		" ORDER BY name = $3 DESC, server = $4 DESC, id DESC LIMIT 1 FOR UPDATE",
		arg_int4(sink->target.id), arg_text(topic), arg_text(sink->name), arg_text(sink->server));
	List *left;

	if (rows.count == 0)
		return NIL;
	left = offsets_of_topic(offsets_load(rows_int4(rows, 0, "id"), SLOWEST_WORKER), topic);
	offsets_forget_topic(rows_int4(rows, 0, "id"), topic);
	remove_empty_former_sinks(&sink->target);
	return left;
}

/* A log never starts below what it has read. */
static List *
continue_log(const Sink *sink, List *left, List *wanted, bool may_skip_ahead)
{
	const char *topic = ((PartitionOffset *) linitial(left))->topic;
	List *starts = NIL;
	ListCell *cell;

	foreach (cell, wanted)
	{
		PartitionOffset *start = lfirst(cell);
		PartitionOffset *reached = offsets_find(left, topic, start->partition);

		if (reached == NULL || (may_skip_ahead && start->next_offset > reached->next_offset))
		{
			starts = lappend(starts, start);
			left = list_delete_ptr(left, reached);
		}
	}
	if (left != NIL)
		ereport(NOTICE,
				errmsg("sink \"%s\" goes on in topic \"%s\" from where its table has come",
					   sink->name, topic),
				errhint("To read the topic again, run SELECT lww.seek(%s, 'earliest', %s);",
						quote_literal_cstr(sink->name), quote_literal_cstr(topic)));
	return list_concat(starts, left);
}

/*
 * The sink starts where it was told to, but with the old fingerprints, and in the old partitions
 * only.  Its worker then notices another log or new partitions as the former sink's would have.
 */
static List *
reread_same_log(List *left, List *wanted)
{
	ListCell *cell;

	foreach (cell, left)
	{
		PartitionOffset *start = lfirst(cell);
		const PartitionOffset *told = offsets_find(wanted, start->topic, start->partition);

		start->read_until = Max(start->read_until, start->next_offset);
		start->next_offset = told != NULL ? told->next_offset : 0;
		start->repairing = false;
	}
	return left;
}

List *
former_sink_take_offsets(const Sink *sink, const char *topic, List *wanted, bool may_skip_ahead)
{
	List *left = take_likeliest(sink, topic);

	if (left != NIL && is_log(sink))
		return continue_log(sink, left, wanted, may_skip_ahead);
	if (left != NIL && takes_version_from_offset(sink))
		return reread_same_log(left, wanted);
	return wanted;
}

List *
former_sinks_topics(const Target *target)
{
	QueryRows rows = catalog_query("SELECT array_agg(DISTINCT topic) AS topics FROM lww.sink_offset"
								   " WHERE sink_id IN " FORMER_SINKS,
								   arg_int4(target->id));

	return rows_strings(rows, 0, "topics");
}

void
former_sink_leave_queues(const Sink *sink)
{
	if (catalog_query("SELECT FROM lww.queue WHERE sink_id = $1 LIMIT 1", arg_int4(sink->id))
			.count > 0)
		catalog_query("UPDATE lww.queue SET sink_id = $2 WHERE sink_id = $1", arg_int4(sink->id),
					  arg_int4(add_former_sink(sink).id));
}

void
former_sink_take_queues(const Sink *sink)
{
	catalog_query("UPDATE lww.queue SET sink_id = $2 WHERE sink_id IN " FORMER_SINKS,
				  arg_int4(sink->target.id), arg_int4(sink->id));
	remove_empty_former_sinks(&sink->target);
}

bool
former_sinks_exist(const Target *target)
{
	return catalog_query(FORMER_SINKS, arg_int4(target->id)).count > 0;
}

void
former_sinks_remove(const Target *target)
{
	catalog_query("DELETE FROM lww.sink_offset WHERE sink_id IN " FORMER_SINKS,
				  arg_int4(target->id));
	catalog_query("DELETE FROM lww.queue WHERE sink_id IN " FORMER_SINKS, arg_int4(target->id));
	remove_empty_former_sinks(target);
}
