/*
 * debezium.c
 *		Debezium's records: whole envelopes, and those that ExtractNewRecordState has flattened.
 */
#include "postgres.h"

#include "envelope/debezium.h"

/* What Debezium puts for a TOASTed value that an update has left alone, in each of its forms. */
#define MARKER "__debezium_unavailable_value"
#define MARKER_BASE64 "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
#define MARKER_HEX "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"
#define MARKER_UUID "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
#define MARKER_HSTORE "{\"" MARKER "\":\"" MARKER "\"}"

static bool
is_marker_text(const Value *value)
{
	return value->len >= strlen(MARKER) && value->len <= strlen(MARKER_HSTORE) &&
		   (value_is_text(value, MARKER) || value_is_text(value, MARKER_BASE64) ||
			value_is_text(value, MARKER_HEX) || value_is_text(value, MARKER_HSTORE));
}

static bool
is_marker(const Value *value)
{
	if (!value_is_container(value))
		return is_marker_text(value);
	if (value->span == 2)
		return is_marker_text(&value[1])
				   ? value->kind == VALUE_ARRAY || value_member(value, MARKER) != NULL
				   : value->kind == VALUE_ARRAY && value_is_text(&value[1], MARKER_UUID);

	/* An array of numbers or dates has an element for each byte. */
	if (value->kind != VALUE_ARRAY || value->span != 1 + strlen(MARKER))
		return false;
	for (size_t i = 0; i < strlen(MARKER); i++)
		if (value[i + 1].kind != VALUE_NUMBER || strtol(value[i + 1].text, NULL, 10) != MARKER[i])
			return false;
	return true;
}

/* A column that takes a whole row, or the envelope, cannot leave a part of itself alone. */
static bool
is_unchanged(const Value *value)
{
	if (is_marker(value))
		return true;
	for (const Value *part = value + 1; value->kind == VALUE_OBJECT && part < value + value->span;
		 part++)
		if (part->name != NULL && is_marker(part))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg(
					"field \"%s\" is only marked as unchanged, and a column takes the object that holds it",
					excerpt(part->name, part->name_len)),
				errhint(
					"Set REPLICA IDENTITY FULL on the source table, or map the fields one by one."));
	return false;
}

static const Value *
header(const Debezium *debezium, const char *name)
{
	return debezium->paths->record->nheaders > 0
			   ? value_member(field_value(debezium->paths->roots[PART_HEADER]), name)
			   : NULL;
}

/* One of those that the flattening adds, to the value or as a header. */
static const Value *
added_field(const Debezium *debezium, const char *prefix, const char *name)
{
	char full_name[NAMEDATALEN];
	const Value *value;

	strlcpy(stpcpy(full_name, prefix), name, sizeof(full_name) - strlen(prefix));
	value = value_member(debezium->value, full_name);
	if (value_is_null(value))
		value = header(debezium, full_name);
	return value_is_null(value) ? NULL : value;
}

const Value *
debezium_source_field(const Debezium *debezium, const char *name)
{
	const Value *value = value_member(debezium->source, name);

	if (debezium->source == NULL)
		value = added_field(debezium, "__source_", name);

	/* A bare __ts_ms is when the connector saw the change, not when it was made. */
	if (debezium->source == NULL && value == NULL && strcmp(name, "ts_ms") != 0)
		value = added_field(debezium, "__", name);
	return value_is_null(value) || value_is_container(value) ? NULL : value;
}

static Action
action_of(Debezium *debezium, const Value *op)
{
	debezium->op = op->len == 1 ? op->text[0] : '?';
	switch (debezium->op)
	{
		case 'c':
		case 'r':
		case 'u':
			return ACTION_UPSERT;
		case 'd':
			return ACTION_DELETE;
		case 't':
			return ACTION_TRUNCATE;
		case 'm':
			return ACTION_SKIP;
		default:
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("record has an unknown operation, \"%s\"", excerpt(op->text, op->len)));
	}
}

/* A heartbeat, the start or end of a transaction, or a change to the source's schema. */
static bool
is_about_no_row(const Value *value)
{
	const Value *status = value_member(value, "status");

	return (value_member(value, "ts_ms") != NULL && value->span == 2) ||
		   ((value_is_text(status, "BEGIN") || value_is_text(status, "END")) &&
			value_member(value, "event_count") != NULL) ||
		   (value_member(value, "source") != NULL && value_member(value, "tableChanges") != NULL);
}

/* Unless deletes are rewritten or marked in a header, they are nulls that we cannot order. */
static Action
open_flattened(Debezium *debezium)
{
	const Value *op = added_field(debezium, "__", "op");
	const Value *deleted = added_field(debezium, "__", "deleted");
	Action action = op != NULL ? action_of(debezium, op) : ACTION_UPSERT;

	debezium->row = debezium->value;
	if (value_is_null(debezium->value))
		return action == ACTION_UPSERT ? ACTION_SKIP : action;
	if (op == NULL && deleted == NULL && is_about_no_row(debezium->value))
		return ACTION_SKIP;
	if (op == NULL && deleted == NULL)
		ereport(
			ERROR, errcode(ERRCODE_SQL_JSON_MEMBER_NOT_FOUND),
			errmsg("record has no position, and is no Debezium envelope"),
			errdetail("It has neither \"op\" and \"source\", nor \"__deleted\"."),
			errhint(
				"If it is flattened, set the transform's delete.tombstone.handling.mode to rewrite, and add op and the source's position to its add.fields."));
	if (deleted == NULL && action == ACTION_UPSERT && header(debezium, "__op") == NULL)
		ereport(ERROR, errcode(ERRCODE_SQL_JSON_MEMBER_NOT_FOUND),
				errmsg("flattened record has no \"__deleted\""),
				errdetail("So this topic's deletes have no position, and would be missed."),
				errhint("Set the transform's delete.tombstone.handling.mode to rewrite."));
	return value_is_text(deleted, "true") && action == ACTION_UPSERT ? ACTION_DELETE : action;
}

static Opened
debezium_open(Envelope *envelope)
{
	Debezium *debezium = (Debezium *) envelope;
	const Value *value = field_value(debezium->paths->roots[PART_VALUE]);
	const Value *op = value_member(value, "op");
	const Value *old_key = header(debezium, "__debezium.oldkey");
	Opened opened = {0};

	debezium->value = value;
	debezium->source = value_member(value, "source");
	debezium->op = 0;
	if (op != NULL && op->kind == VALUE_STRING && debezium->source != NULL &&
		debezium->source->kind == VALUE_OBJECT && value_member(value, "__deleted") == NULL)
	{
		opened.action = action_of(debezium, op);
		debezium->row = value_member(value, opened.action == ACTION_DELETE ? "before" : "after");
	}
	else
	{
		debezium->source = NULL;
		opened.action = open_flattened(debezium);
	}

	opened.moves_row =
		opened.action == ACTION_DELETE && header(debezium, "__debezium.newkey") != NULL;
	if (opened.action == ACTION_UPSERT && !value_is_null(old_key))
		opened.old_key = (Bytes){old_key->text, old_key->len};
	return opened;
}

/* A record of only a key has not been opened. */
static const Value *
load_row(void *arg)
{
	Debezium *debezium = arg;

	return debezium->paths->record->value.data != NULL ? debezium->row : NULL;
}

Envelope *
debezium_create(const Sink *sink, Paths *paths)
{
	Debezium *debezium = palloc(sizeof(Debezium));

	if (strcmp(sink->root, "value") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("root cannot be set for envelope \"debezium\""),
				errdetail("The envelope says where the row is."));
	*debezium = (Debezium){
		.envelope =
			{
				.open = debezium_open,
				.root = field_root("value.after", load_row, debezium),
				.version = debezium_version,
				.is_unchanged = is_unchanged,
				.own_prefix = "__",
				.hides_types = true,
			},
		.paths = paths,
		.epochs = memcpy(palloc(sink->target.nepochs * sizeof(TimestampTz)), sink->target.epochs,
						 sink->target.nepochs * sizeof(TimestampTz)),
		.nepochs = sink->target.nepochs,
	};
	return &debezium->envelope;
}
