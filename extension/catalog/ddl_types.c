/*
 * ddl_types.c
 *		Converts what a table remembers, when a key or version column gets another type.
 *
 * Keys and versions are in the columns of the tombstone table; as text in its "partial" and
 * "moved" (see rule/upsert/patch_aside.c); and as text in the floor and the horizon.  All get the
 * conversion that the rows have had.  The statement has the table locked, so no sink is writing.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "catalog/contents.h"
#include "catalog/ddl_types.h"
#include "catalog/former_sinks.h"
#include "catalog/retyping.h"
#include "catalog/role.h"
#include "catalog/stored_texts.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"

/* One column that is being followed. */
typedef struct Change
{
	const Target *target;
	Retyping retyping;
	AttrNumber attnum; /* in the tombstone table */
	int in_version;    /* its index among the version columns, or negative for a key */
	bool needs_alter; /* the column of the tombstone table must get another type, or other values */
} Change;

static const ColumnDef *
find_new_type(List *commands, const char *name)
{
	ListCell *cell;

	foreach (cell, commands)
	{
		const AlterTableCmd *command = lfirst(cell);

		if (command->subtype == AT_AlterColumnType && strcmp(command->name, name) == 0)
			return castNode(ColumnDef, command->def);
	}
	return NULL;
}

/* A key compares as its unique index does, which may have a collation of its own. */
static QueryRows
compare_with_tombstones(const Target *target)
{
	return catalog_query(
		"SELECT name, old.attnum::int, old.atttypid AS old_type, old.attcollation AS old_collation,"
		" new.atttypid, new.atttypmod, coalesce((SELECT indcollation[at - 1]"
		"  FROM pg_index, unnest(indkey) WITH ORDINALITY k(attnum, at) WHERE indrelid = $1 AND indisunique"
		"  AND indpred IS NULL AND indnkeyatts = $4 AND greatest(at, place) <= $4 AND k.attnum = new.attnum"
		"  ORDER BY indisprimary DESC, indexrelid LIMIT 1), new.attcollation) AS new_collation,"
		" (old.atttypid::regtype, new.atttypid::regtype) IN (VALUES ('int2'::regtype, 'int4'::regtype),"
		"  ('int2', 'int8'), ('int4', 'int8'), ('varchar', 'text'), ('text', 'varchar')) AS is_widened"
		" FROM unnest($3) WITH ORDINALITY c(name, place), pg_attribute old, pg_attribute new"
		" WHERE (old.attrelid, old.attnum, new.attrelid, new.attname) = ($2, place, $1, name)"
		" AND NOT old.attisdropped ORDER BY place",
		arg_datum(OIDOID, target->relid), arg_datum(OIDOID, target->tombstones),
		arg_strings(list_concat_copy(target->key_columns, target->version_columns)),
		arg_int4(list_length(target->key_columns)));
}

static Change
change_from_row(const Target *target, QueryRows rows, uint64 row, const ColumnDef *definition)
{
	Change change = {
		.target = target,
		.retyping.column = rows_text(rows, row, "name"),
		.retyping.using = definition != NULL ? definition->raw_default : NULL,
		.retyping.old_type = rows_oid(rows, row, "old_type"),
		.retyping.old_collation = rows_oid(rows, row, "old_collation"),
		.retyping.typmod = rows_int4(rows, row, "atttypmod"),
		.retyping.collation = rows_oid(rows, row, "new_collation"),
		.attnum = rows_int4(rows, row, "attnum"),
	};

	change.retyping.type =
		getBaseTypeAndTypmod(rows_oid(rows, row, "atttypid"), &change.retyping.typmod);
	change.in_version = change.attnum - 1 - list_length(target->key_columns);
	change.needs_alter = change.retyping.using != NULL ||
						 change.retyping.type != change.retyping.old_type ||
						 change.retyping.collation != change.retyping.old_collation;
	return change;
}

static void
check_shards(const Change *change)
{
	const Retyping *retyping = &change->retyping;
	ListCell *cell;

	if (retyping->using == NULL &&
		lookup_type_cache(retyping->old_type, TYPECACHE_HASH_OPFAMILY)->hash_opf ==
			lookup_type_cache(retyping->type, TYPECACHE_HASH_OPFAMILY)->hash_opf)
		return;
	foreach (cell, sinks_of_target(change->target->id))
		if (((Sink *) lfirst(cell))->shard != NULL)
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot change the type of column \"%s\" while sink \"%s\" has a shard",
					   retyping->column, ((Sink *) lfirst(cell))->name),
				errdetail("Its keys would hash to other shards."),
				errhint(
					"Make a table with the new type, and give it a new sink. Or clear the shard with lww.alter_sink, and set it again afterwards."));
}

/* A queue's records are raw bytes, which would no longer be of its key, or have its numbers. */
static void
check_queues(const Change *change)
{
	if (change->retyping.using != NULL &&
		catalog_query("SELECT FROM lww.queue WHERE sink_id IN (" PAST_AND_PRESENT_SINKS ") LIMIT 1",
					  arg_int4(change->target->id))
				.count > 0)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot recompute column \"%s\" while table \"%s\" has gaps or skipped numbers",
				   change->retyping.column, get_rel_name(change->target->relid)),
			errhint(
				"Leave out USING. Or close the gaps in lww.gaps, and use lww.forget on the keys in lww.skips."));
}

static char *
convert_text(char *text, void *retyping)
{
	return text != NULL ? retyping_convert_text(retyping, text) : NULL;
}

/*
 * This raises for a version that would become null, and so pass for an erasure.  If only the
 * type's modifier is new, it finds out whether that rounds any value.
 */
static void
try_conversion(Change *change, Datum old)
{
	Retyping *retyping = &change->retyping;
	Datum converted = retyping_convert(retyping, old);

	if (!change->needs_alter)
		change->needs_alter = !DatumGetBool(FunctionCall2Coll(
			&lookup_type_cache(retyping->type, TYPECACHE_EQ_OPR_FINFO)->eq_opr_finfo,
			retyping->collation, old, converted));
}

static bool
try_tombstone(TupleTableSlot *row, void *arg)
{
	Change *change = arg;
	bool isnull;
	Datum old = slot_getattr(row, change->attnum, &isnull);

	if (!isnull)
		try_conversion(change, old);
	return false;
}

/* "values" gives the new ones, or is NULL if there are no rows. */
static void
alter_tombstones(const Change *change, Node *values)
{
	Oid tombstones = change->target->tombstones;
	SortColumn type = {.type = change->retyping.type, .collation = change->retyping.collation};
	char *sql = psprintf("ALTER TABLE %s ALTER %s TYPE %s%s", table_to_sql(tombstones),
						 quote_identifier(get_attname(tombstones, change->attnum, false)),
						 sort_column_type_sql(&type), values == NULL ? " USING NULL" : "");
	AlterTableStmt *alter =
		castNode(AlterTableStmt, linitial_node(RawStmt, raw_parser(sql, RAW_PARSE_DEFAULT))->stmt);

	castNode(ColumnDef, linitial_node(AlterTableCmd, alter->cmds)->def)->cooked_default = values;
	tombstone_table_alter(tombstones, alter, sql);
}

/* Whatever stands in the way of a conversion, the way out is the same. */
static void
explain_failure(void *arg)
{
	const Change *change = arg;
	int category = ERRCODE_TO_CATEGORY(geterrcode());

	errcontext("converting column \"%s\" in the tombstones, floor and horizon of table \"%s\"",
			   change->retyping.column, get_rel_name(change->target->relid));
	if (category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_FEATURE_NOT_SUPPORTED ||
		category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION)
		errhint(
			"Use an expression that fits deleted rows too. Or give them up: drop the table's sinks with force => true, or use lww.forget_table if it has none.");
}

/* The user's expression is parsed as the statement's was, but runs as the tombstones' owner. */
static void
convert_memory(Change *change)
{
	ErrorContextCallback context = {error_context_stack, explain_failure, change};
	RoleSwitch outer;
	Node *values;

	retyping_check_caller(change->target);
	error_context_stack = &context;
	values = retyping_parse(&change->retyping, change->attnum);
	outer = owner_enter(change->target->tombstones);
	retyping_prepare(&change->retyping);
	stored_texts_rewrite(change->target, change->retyping.column, convert_text, &change->retyping);
	tombstone_table_scan(change->target, try_tombstone, change);
	retyping_finish(&change->retyping);
	owner_leave(outer);
	if (change->needs_alter)
		alter_tombstones(change, values);
	error_context_stack = context.previous;
}

/*
 * A key of another type may hash otherwise, so the hashes that parked records wait for are void,
 * and it may belong to another worker.  No batch can be under way, since we have the table locked;
 * and one that waits for it will find that its offsets have moved.
 */
static void
follow_rehashing(const Target *target)
{
	ListCell *cell;

	foreach (cell, sinks_of_target(target->id))
	{
		Sink *sink = lfirst(cell);

		catalog_query(
			"UPDATE lww.parked_record SET awaited_keys = NULL WHERE sink_id = $1 AND awaited_keys IS NOT NULL",
			arg_int4(sink->id));
		if (sink->workers == 1)
			continue;
		offsets_level(sink);
		sink_touch(sink);
	}
}

static void
follow_change(Change *change)
{
	if (change->in_version < 0)
	{
		check_shards(change);
		follow_rehashing(change->target);
	}
	check_queues(change);

	/* The digests of a sequence go by key and number, and would now be those of other deltas. */
	if (change->retyping.using != NULL)
		contents_remove(change->target);
	if (target_remembers_deletes(change->target))
		convert_memory(change);
	else if (change->needs_alter)
		alter_tombstones(change, NULL);
}

/* A column that has only been widened is followed even if an earlier statement did that. */
void
ddl_follow_types(const Target *target, List *commands)
{
	QueryRows rows;

	if (!tombstone_table_exists(target))
		return;
	rows = compare_with_tombstones(target);
	for (uint64 row = 0; row < rows.count; row++)
	{
		const ColumnDef *definition = find_new_type(commands, rows_text(rows, row, "name"));
		Change change = change_from_row(target, rows, row, definition);

		if (definition != NULL || rows_bool(rows, row, "is_widened"))
			follow_change(&change);
	}
}
