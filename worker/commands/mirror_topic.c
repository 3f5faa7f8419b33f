/*
 * mirror_topic.c
 *		Works out, from a Debezium topic's latest records, the table that would hold them.
 *
 * Names come from the records.  They are quoted, and refused rather than cut short.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "catalog/layout.h"
#include "commands/mirror_topic.h"
#include "compat.h"
#include "envelope/envelopes.h"
#include "fault.h"
#include "kafka/topic_scan.h"
#include "registry/schemas.h"

/*
 * How many records are read from the end of each partition.  Mass deletes at the source can leave
 * only null records there, and then the second, larger number is tried.
 */
#define SAMPLED_RECORDS 20
#define SAMPLED_PAST_NULLS 1000

typedef struct Sample
{
	const char *server;
	const Record *record;
	bool is_row;
	Blueprint blueprint;
} Sample;

pg_noreturn static void
skip_because(const char *reason, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", reason),
			hint ? errhint("%s", hint) : 0);
}

static char *
identifier_from(Bytes utf8)
{
	char *name = bytes_to_server(utf8);

	if (name == NULL || name[0] == '\0' || strlen(name) >= NAMEDATALEN)
		skip_because(
			psprintf("\"%s\" cannot be a name in this database", excerpt(utf8.data, utf8.len)),
			"Create the table and its sink by hand.");
	return name;
}

/* A flattened record has the envelope's fields, which start with "__", among the row's. */
static char *
table_definition(List *row, List *key, bool is_flattened)
{
	List *key_names = NIL;
	List *names = NIL;
	StringInfoData sql;
	ListCell *cell;

	foreach (cell, key)
		key_names = lappend(key_names, identifier_from(((SchemaField *) lfirst(cell))->name));
	initStringInfo(&sql);
	foreach (cell, list_concat_copy(row, key))
	{
		const SchemaField *field = lfirst(cell);
		char *name = identifier_from(field->name);

		if (strings_contain(names, name) ||
			(is_flattened && strncmp(name, "__", 2) == 0 && !strings_contain(key_names, name)))
			continue;
		names = lappend(names, name);
		appendStringInfo(
			&sql, "%s %s, ", quote_identifier(name),
			format_type_extended(field->type, -1,
								 FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
	}
	appendStringInfo(&sql, "PRIMARY KEY (%s)", names_to_sql(key_names));
	return sql.data;
}

/* Prefers the source's own name for the table, since a topic's name cannot hold every character. */
static char *
table_name(const Record *record, const Value *value)
{
	const Value *name = value_member(value_member(value, "source"), "table");
	const char *dot = strrchr(record->topic, '.');

	if (name == NULL)
		name = value_member(value, "__table");
	if (name != NULL && name->kind == VALUE_STRING)
		return identifier_from((Bytes){name->text, name->len});
	dot = dot != NULL ? dot + 1 : record->topic;
	return identifier_from((Bytes){dot, strlen(dot)});
}

static void
read_sample(void *arg)
{
	Sample *sample = arg;
	const Record *record = sample->record;
	Frame frame = frame_read(record, false);
	bool is_json = frame.id.kind == SCHEMA_ID_NONE ||
				   value_member(json_try_parse(frame.payload), "op") != NULL;
	Sink reading = {.server = (char *) sample->server,
					.owner = GetUserId(),
					.format = is_json ? "json" : "avro",
					.key_format = "auto",
					.root = "value"};
	const Decoder *values = sink_decoder(&reading, false);
	const Decoder *keys = sink_decoder(&reading, true);
	Paths *paths = paths_create(values);
	Envelope *envelope = envelope_named("debezium")->create(&reading, paths);
	const Value *value;
	Action action;
	bool is_flattened;
	List *row;
	List *key;

	paths_begin_record(paths, record, keys);
	action = envelope->open(envelope, 0).action;
	if (action != ACTION_UPSERT && action != ACTION_DELETE)
		return;

	/* This raises if the record has no position, since a sink would then park every record. */
	envelope->position(envelope, &(TimestampTz){0});
	value = field_value(paths->roots[PART_VALUE]);
	is_flattened = field_value(envelope->root) == value;
	sample->is_row = true;
	if (record->key.data == NULL)
		skip_because(
			"its records have no key",
			"Give the source table a primary key, or set the connector's message.key.columns.");
	row = decode_fields(values, record, is_flattened ? NIL : list_make1("after"));
	key = decode_fields(keys, record, NIL);
	if (row == NIL || key == NIL)
		skip_because(
			psprintf("its %s have no schema to take columns from", row == NIL ? "values" : "keys"),
			"Use Avro, Protobuf, or JSON with schemas.enable; or create the table and its sink by hand.");
	sample->blueprint =
		(Blueprint){is_json ? "json" : decode_schema_format(values, record),
					table_name(record, value), table_definition(row, key, is_flattened)};
}

static int
compare_newest_first(const ListCell *left, const ListCell *right)
{
	const Record *a = lfirst(left);
	const Record *b = lfirst(right);

	return a->time != b->time ? (a->time < b->time) - (a->time > b->time)
							  : (a->offset < b->offset) - (a->offset > b->offset);
}

/* Returns the non-null records among the last "depth" of each partition, newest first. */
static List *
latest_records(const KafkaOptions *options, const TopicMetadata *topic, int depth)
{
	TopicScan *scan = topic_scan_begin(options);
	List *latest = NIL;
	Record *records;

	for (int i = 0; i < topic->npartitions; i++)
		topic_scan_add(scan, topic->name, i,
					   Max(topic->partitions[i].start, topic->partitions[i].end - depth),
					   topic->partitions[i].end);
	for (int count; (count = topic_scan_next(scan, &records)) > 0; pfree(records))
		for (int i = 0; i < count; i++)
			if (records[i].value.data != NULL)
				latest =
					lappend(latest, memcpy(palloc(sizeof(Record)), &records[i], sizeof(Record)));
	list_sort(latest, compare_newest_first);
	return latest;
}

static bool
is_empty(const TopicMetadata *topic)
{
	for (int i = 0; i < topic->npartitions; i++)
		if (topic->partitions[i].start < topic->partitions[i].end)
			return false;
	return true;
}

/* The error of an unreadable record is raised only if no other record describes a row. */
Blueprint
blueprint_of_topic(const KafkaOptions *options, const TopicMetadata *topic)
{
	List *latest = latest_records(options, topic, SAMPLED_RECORDS);
	ErrorData *first_error = NULL;
	ListCell *cell;

	if (is_empty(topic))
		skip_because("it has no records yet", "Call lww.mirror again once it has.");
	if (latest == NIL && (latest = latest_records(options, topic, SAMPLED_PAST_NULLS)) == NIL)
		skip_because("its latest records are all null",
					 "Call lww.mirror again once a row has changed.");
	foreach (cell, latest)
	{
		Sample sample = {options->server, lfirst(cell)};
		ErrorData *error = try_in_subtransaction(read_sample, &sample);

		if (error != NULL && (sample.is_row || fault_kind(error, true) != FAULT_BAD))
			ReThrowError(error);
		if (sample.is_row)
			return sample.blueprint;
		first_error = first_error != NULL ? first_error : error;
	}
	if (first_error != NULL)
		ReThrowError(first_error);
	skip_because("its latest records are not Debezium's changes to rows", NULL);
}
