/*
 * debezium.c
 *		Debezium's records: whole envelopes, and those that ExtractNewRecordState has flattened.
 */
#include "postgres.h"

#include "envelope/debezium_position.h"
#include "envelope/envelope.h"

/* What Debezium puts for a TOASTed value that an update has left alone, in each of its forms. */
#define PLACEHOLDER "__debezium_unavailable_value"
#define PLACEHOLDER_BASE64 "X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ=="
#define PLACEHOLDER_HEX "5f5f646562657a69756d5f756e617661696c61626c655f76616c7565"
#define PLACEHOLDER_UUID "b68a35a7-17ad-35b3-af2a-ae46edb4545a"
#define PLACEHOLDER_HSTORE "{\"" PLACEHOLDER "\":\"" PLACEHOLDER "\"}"

typedef struct Debezium
{
	Envelope envelope;
	Epochs epochs;
	DebeziumRecord record;
	const Value *row; /* of that record */
} Debezium;

static const Fault lost_delete = {
	FAULT_BAD,
	ERRCODE_DATA_EXCEPTION,
	"compaction has removed the delete before this null, and the key still has a row. If the source has none, remove it with lww.forget. To prevent this, set the connector's tombstones.on.delete to false.",
};

static bool
is_placeholder_text(const Value *value)
{
	return value->len >= strlen(PLACEHOLDER) && value->len <= strlen(PLACEHOLDER_HSTORE) &&
		   (value_is_text(value, PLACEHOLDER) || value_is_text(value, PLACEHOLDER_BASE64) ||
			value_is_text(value, PLACEHOLDER_HEX) || value_is_text(value, PLACEHOLDER_HSTORE));
}

static bool
is_placeholder(const Value *value)
{
	if (!value_is_container(value))
		return is_placeholder_text(value);
	if (value->span == 2)
		return is_placeholder_text(&value[1])
				   ? value->kind == VALUE_ARRAY || value_member(value, PLACEHOLDER) != NULL
				   : value->kind == VALUE_ARRAY && value_is_text(&value[1], PLACEHOLDER_UUID);

	/* An array of numbers or dates has an element for each byte. */
	if (value->kind != VALUE_ARRAY || value->span != 1 + strlen(PLACEHOLDER))
		return false;
	for (size_t i = 0; i < strlen(PLACEHOLDER); i++)
		if (value[i + 1].kind != VALUE_NUMBER ||
			strtol(value[i + 1].text, NULL, 10) != PLACEHOLDER[i])
			return false;
	return true;
}

/* A column that takes a whole object cannot keep one member as it was, so that is refused. */
static bool
is_unchanged(const Value *value)
{
	if (is_placeholder(value))
		return true;
	for (const Value *part = value + 1; value->kind == VALUE_OBJECT && part < value + value->span;
		 part++)
		if (part->name != NULL && is_placeholder(part))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg(
					"field \"%s\" is only marked as unchanged, and a column takes the object that holds it",
					excerpt(part->name, part->name_len)),
				errhint(
					"Set REPLICA IDENTITY FULL on the source table, or map the fields one by one."));
	return false;
}

static Action
action_of(DebeziumRecord *record, const Value *op)
{
	record->op = op->len == 1 ? op->text[0] : '?';
	switch (record->op)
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

/*
 * The flattening turns a delete into a null, which has no position, unless it is told to rewrite
 * deletes or to put the operation in a header.  A topic that shows neither is refused.
 */
static Action
open_flattened(DebeziumRecord *record)
{
	const Value *op = debezium_added_field(record, "__", "op");
	const Value *deleted = debezium_added_field(record, "__", "deleted");
	Action action = op != NULL ? action_of(record, op) : ACTION_UPSERT;

	if (value_is_null(record->value))
		return action == ACTION_UPSERT ? ACTION_SKIP : action;
	if (op == NULL && deleted == NULL && is_about_no_row(record->value))
		return ACTION_SKIP;
	if (op == NULL && deleted == NULL)
		ereport(
			ERROR, errcode(ERRCODE_SQL_JSON_MEMBER_NOT_FOUND),
			errmsg("record has no position, and is no Debezium envelope"),
			errdetail("It has neither \"op\" and \"source\", nor \"__deleted\"."),
			errhint(
				"If it is flattened, set the transform's delete.tombstone.handling.mode to rewrite, and add op and the source's position to its add.fields."));
	if (deleted == NULL && action == ACTION_UPSERT && debezium_header(record, "__op") == NULL)
		ereport(ERROR, errcode(ERRCODE_SQL_JSON_MEMBER_NOT_FOUND),
				errmsg("flattened record has no \"__deleted\""),
				errdetail("So this topic's deletes have no position, and would be missed."),
				errhint("Set the transform's delete.tombstone.handling.mode to rewrite."));
	return value_is_text(deleted, "true") && action == ACTION_UPSERT ? ACTION_DELETE : action;
}

static Opened
debezium_open(Envelope *envelope, int number)
{
	Debezium *debezium = (Debezium *) envelope;
	DebeziumRecord *record = &debezium->record;
	const Value *value = field_value(record->paths->roots[PART_VALUE]);
	const Value *op = value_member(value, "op");
	const Value *old_key = debezium_header(record, "__debezium.oldkey");
	Opened opened = {0};

	record->value = value;
	record->source = value_member(value, "source");
	record->op = 0;
	if (op != NULL && op->kind == VALUE_STRING && record->source != NULL &&
		record->source->kind == VALUE_OBJECT && value_member(value, "__deleted") == NULL)
	{
		opened.action = action_of(record, op);
		debezium->row = value_member(value, opened.action == ACTION_DELETE ? "before" : "after");
	}
	else
	{
		record->source = NULL;
		opened.action = open_flattened(record);
		debezium->row = value;
	}

	opened.gives_up_row =
		opened.action == ACTION_DELETE && debezium_header(record, "__debezium.newkey") != NULL;
	if (opened.action == ACTION_UPSERT && !value_is_null(old_key))
		opened.old_key = (Bytes){old_key->text, old_key->len};
	return opened;
}

/* An old key is mapped as a record without a value, which must not show the last row. */
static const Value *
load_row(void *arg)
{
	Debezium *debezium = arg;

	return debezium->record.paths->record->value.data != NULL ? debezium->row : NULL;
}

static Datum
position_of(Envelope *envelope, TimestampTz *source_time)
{
	const Debezium *debezium = (Debezium *) envelope;

	return debezium_position(&debezium->record, debezium->epochs, source_time);
}

static Envelope *
debezium_create(const Sink *sink, Paths *paths)
{
	Debezium *debezium = palloc(sizeof(Debezium));
	size_t epochs_size = sink->target.nepochs * sizeof(TimestampTz);

	if (strcmp(sink->root, "value") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("root cannot be set for envelope \"debezium\""),
				errdetail("The envelope says where the row is."));
	*debezium = (Debezium){
		.envelope =
			{
				.open = debezium_open,
				.root = field_root("value.after", load_row, debezium),
				.position = position_of,
				.is_unchanged = is_unchanged,
				.lost_delete = &lost_delete,
				.captures_changes = true,
				.own_prefix = "__",
				.hides_types = true,
			},
		.epochs = {memcpy(palloc(epochs_size), sink->target.epochs, epochs_size),
				   sink->target.nepochs},
		.record.paths = paths,
	};
	return &debezium->envelope;
}

/* A delete may leave "after" out. */
static const Value *
debezium_recognize(const Value *value)
{
	const Value *op = value_member(value, "op");
	const Value *source = op != NULL ? value_member(value, "source") : NULL;
	const Value *after;

	if (source == NULL || source->kind != VALUE_OBJECT || op->kind != VALUE_STRING || op->len != 1)
		return NULL;
	after = value_member(value, "after");
	return after != NULL ? after : value_member(value, "before");
}

const EnvelopeKind debezium_envelope = {
	.name = "debezium",
	.has_positions = true,
	.has_placeholders = true,
	.create = debezium_create,
	.recognize = debezium_recognize,
};
