/*
 * taken_rows.c
 *		Parks the rows that a foreign key's action takes from a sink's table, and makes edits of
 *		them again.
 *
 * Had the child's record come after its parent's delete, it would wait in lww.parked, and land if
 * the parent came back.  So a child that came before waits there too.  Its record is long gone, and
 * the row stands in for it, or for each of them if it is made of patches.  That is an object with
 * the text form of each column that was written, which survives a dump.  A column that was left to
 * a default which is not constant has true instead.
 *
 * A row that no upserts could put back is not given up.  The parent's write fails instead, as
 * under NO ACTION, and so that waits: until the child has let go, or the parent has a newer record.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/layout_build.h"
#include "catalog/role.h"
#include "decode/jsonb_build.h"
#include "map/place.h"
#include "map/row_text.h"
#include "pipeline/taken_rows.h"
#include "rule/rules.h"

/* A soft delete is not, since its tombstone stays. */
#define column_is_kept(layout, column) ((layout)->columns[column].role < ROLE_SOFT_DELETE)

typedef struct SinkKeeper
{
	RowKeeper keeper;
	SinkPlan plan; /* only the sink, under which the rows are parked, its layout and its rule */
	const char *obstacle; /* why none of them can be, or NULL */
} SinkKeeper;

static Row *
row_of_slot(const Layout *layout, TupleTableSlot *slot)
{
	Row *row = row_create(layout);

	for (int i = 0; i < layout->ncolumns; i++)
		if (column_is_written(layout, i))
			row->values[i] = slot_getattr(
				slot, get_attnum(slot->tts_tableOid, layout_name(layout, i)), &row->nulls[i]);
	return row;
}

/* The role that matters most among the columns. */
static ColumnRole
first_role(const Layout *layout, List *names)
{
	ColumnRole role = ROLE_NONE;

	for (int i = 0; i < layout->ncolumns; i++)
		if (strings_contain(names, layout_name(layout, i)))
			role = Min(role, layout->columns[i].role);
	return role;
}

static Edit *
split_row(const SinkPlan *plan, Row *row)
{
	Edit *whole;

	if (plan->rule->split_row != NULL)
		return plan->rule->split_row(plan, row);
	whole = edit_create(plan->layout, ACTION_UPSERT);
	whole->row = *row;
	return whole;
}

/* Why the writes would not put their row back, or NULL. */
static const char *
find_obstacle(const Layout *layout, Edit *writes, List *changed)
{
	Bounds bounds = bounds_load(layout);

	if (changed != NIL && layout->nversions == 0)
		return "an entry of a log is never updated";
	if (first_role(layout, changed) < ROLE_CONTENT)
		return "the action would change its key or its version";
	for_each_edit (write, writes)
	{
		if (!has_version(layout, &write->row))
			return "it has values without a version";
		if (is_at_or_below(layout, &write->row, bounds.floor) ||
			is_at_or_below(layout, &write->row, bounds.horizon))
			return "it is no newer than the table's floor, or than a purged tombstone";
	}
	return NULL;
}

static Jsonb *
row_to_texts(const Layout *layout, const Row *row)
{
	JsonbParseState *builder = NULL;

	pushJsonbValue(&builder, WJB_BEGIN_OBJECT, NULL);
	for (int i = 0; i < layout->ncolumns; i++)
	{
		if (!column_is_kept(layout, i) || row->unwritten[i])
			continue;
		jsonb_push_text(&builder, WJB_KEY, layout_name(layout, i));
		if (row->omitted[i])
			pushJsonbValue(&builder, WJB_VALUE,
						   &(JsonbValue){.type = jbvBool, .val.boolean = true});
		else
			jsonb_push_text(&builder, WJB_VALUE, column_to_text(layout, row, i));
	}
	return JsonbValueToJsonb(pushJsonbValue(&builder, WJB_END_OBJECT, NULL));
}

/* Its key, version and place, which tell a row that has been taken before. */
static List *
row_identity(const Layout *layout, const Row *row)
{
	List *texts = NIL;

	for (int i = 0; i < layout->nkeys + layout->nversions; i++)
		texts = lappend(texts, column_to_text(layout, row, layout_sort_column(layout, i)->column));
	if (place_is_kept(layout, row))
		texts = lappend(texts, column_to_text(layout, row, layout->place));
	return texts;
}

static void
park_row(const SinkKeeper *keeper, const Row *row, const ForeignKey *by, List *changed)
{
	const Layout *layout = keeper->plan.layout;
	Fault fault = {
		FAULT_WAITING, ERRCODE_FOREIGN_KEY_VIOLATION,
		psprintf(
			"foreign key \"%s\" has %s this row, since a sink deleted or changed the row that it referred to. It lands again as it was if that row comes back, and goes when its key has a newer record.",
			by->name, changed == NIL ? "deleted" : "changed")};

	parked_add_row(keeper->plan.sink, &(TakenRow){row_to_texts(layout, row), changed != NIL},
				   row_identity(layout, row), &fault);
}

/* The error is for the parent's sink, which may be another role's, so it shows no values. */
static void
refuse(const Layout *layout, const ForeignKey *by, List *changed, const char *obstacle)
{
	ereport(
		ERROR, errcode(ERRCODE_FOREIGN_KEY_VIOLATION),
		errmsg("foreign key \"%s\" would %s a row of table \"%s\" for good", by->name,
			   changed == NIL ? "delete" : "change", get_rel_name(layout->relid)),
		errdetail("Its sink could not put the row back, since %s.", obstacle),
		errhint(
			"This can go ahead once no such row refers to it. To give those up, delete them yourself."));
}

static void
keep_row(RowKeeper *row_keeper, TupleTableSlot *slot, const ForeignKey *by, List *changed)
{
	SinkKeeper *keeper = (SinkKeeper *) row_keeper;
	const Layout *layout = keeper->plan.layout;
	const char *obstacle;
	RoleSwitch outer;
	Edit *writes;

	/* No record has written what is about to change. */
	if (changed != NIL && first_role(layout, changed) > ROLE_SHARED)
		return;
	if (keeper->obstacle != NULL)
		refuse(layout, by, changed, keeper->obstacle);

	outer = owner_enter(layout->relid);
	guc_pin_conversion();
	writes = split_row(&keeper->plan, row_of_slot(layout, slot));
	if ((obstacle = find_obstacle(layout, writes, changed)) != NULL)
		refuse(layout, by, changed, obstacle);
	for_each_edit (write, writes)
		park_row(keeper, &write->row, by, changed);
	owner_leave(outer);
}

static const char *
find_table_obstacle(const Sink *sink, const Rule *rule)
{
	/* Its owner would see the rows in lww.parked. */
	if (!has_privs_of_role(sink->owner, role_owner_of(sink->target.relid)))
		return "its owner no longer owns the table";
	return rule->mapping.takes_deltas ? "it is a total of deltas" : NULL;
}

/* Any sink of the table will do, but one that runs retries its rows by itself.  It is locked. */
static const Sink *
choose_sink(Oid relid)
{
	QueryRows rows = catalog_query(
		"WITH RECURSIVE readers (relid) AS ("
		"  SELECT $1 UNION SELECT inhparent FROM readers JOIN pg_inherits ON inhrelid = relid)"
		" SELECT s.id, t.id AS target_id FROM lww.sink s JOIN lww.target t ON t.id = s.target_id"
		" WHERE relation::oid IN (TABLE readers)"
		" ORDER BY s.id NOT IN (SELECT sink_id FROM lww.sink_run WHERE failure IS NULL), s.id",
		arg_datum(OIDOID, relid));

	for (uint64 row = 0; row < rows.count; row++)
	{
		const Sink *sink = sink_by_id(rows_int4(rows, row, "id"), ShareLock);

		if (sink != NULL && sink->target.id == rows_int4(rows, row, "target_id"))
			return sink;
	}
	return NULL;
}

RowKeeper *
taken_rows_keeper(Oid relid)
{
	const Sink *sink = choose_sink(relid);
	const Rule *rule;
	SinkKeeper *keeper;
	RoleSwitch outer;
	Relation table;

	if (sink == NULL)
		return NULL;
	keeper = palloc(sizeof(SinkKeeper));
	rule = rule_named(sink->mode);
	outer = owner_enter(sink->target.relid);
	guc_pin_conversion();
	table = table_open(sink->target.relid, NoLock);
	*keeper = (SinkKeeper){{keep_row}, {sink, .rule = rule}, find_table_obstacle(sink, rule)};
	keeper->plan.layout =
		rule->merges_columns ? layout_build_merged(table, sink) : layout_build(table, sink);
	table_close(table, NoLock);
	owner_leave(outer);
	return &keeper->keeper;
}

typedef struct Reading
{
	const Layout *layout;
	Jsonb *texts;
	ColumnRole last_role; /* the columns after it are left out */
	Row *row;
} Reading;

/* A column that has been added since has had no write either. */
static void
read_column(Reading *reading, int column)
{
	const Layout *layout = reading->layout;
	const char *name = layout_name(layout, column);
	JsonbValue *text =
		getKeyJsonValueFromContainer(&reading->texts->root, name, strlen(name), NULL);

	if (text == NULL || text->type == jbvBool)
		row_set_unwritten(layout, reading->row, column);
	else
		column_from_text(
			layout, reading->row, column,
			text->type == jbvString ? pnstrdup(text->val.string.val, text->val.string.len) : NULL);
	reading->row->unwritten[column] = text == NULL && column_is_tracked(layout, column);
	if (reading->row->nulls[column] && layout->columns[column].role < ROLE_CONTENT)
		ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
				errmsg("the row has no value for column \"%s\"", name));
}

static void
read_columns(void *arg)
{
	Reading *reading = arg;
	int level = guc_pin_conversion();

	for (int i = 0; i < reading->layout->ncolumns; i++)
		if (reading->layout->columns[i].role <= reading->last_role)
			read_column(reading, i);
	guc_restore(level);
}

/*
 * A row that was only changed is still there, at this very version, and must give way.  With a
 * place it does so by itself, as to a replay of its record.
 */
Edit *
taken_row_edit(const Layout *layout, const TakenRow *taken, const Fault **fault)
{
	Edit *edit = edit_create(layout, ACTION_UPSERT);
	ErrorData *error = try_in_subtransaction(
		read_columns, &(Reading){layout, taken->texts, ROLE_PLACE, &edit->row});

	edit->is_partial = memchr(edit->row.unwritten, true, layout->ncolumns) != NULL;
	edit->overwrites = taken->is_changed && !place_is_kept(layout, &edit->row);
	if (error == NULL)
		return edit;
	if (fault_kind(error, true) != FAULT_BAD)
		ReThrowError(error);
	*fault = fault_of_record(error, true, "a row that a foreign key took no longer fits the table");
	return NULL;
}

bool
taken_row_has_key(const Layout *layout, const TakenRow *taken, const Row *key)
{
	Reading reading = {layout, taken->texts, ROLE_KEY, row_create(layout)};

	return try_reading(read_columns, &reading) && key_compare(layout, reading.row, key) == 0;
}
