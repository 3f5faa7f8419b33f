/*
 * stored_texts.c
 *		Rewrites the values of one column that are kept outside its table, as text.
 *
 * They are in "partial" and "moved" of the tombstone table (see rule/upsert/patch_aside.c), in the
 * target's bounds, and in parked rows.  This needs no Layout, so it works while the sinks do not.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/spi.h"
#include "utils/jsonb.h"

#include "catalog/sql_text.h"
#include "catalog/stored_texts.h"
#include "catalog/tombstone_table.h"

typedef struct Rewriting
{
	const Target *target;
	const char *column;
	int in_version; /* its index among the version columns, or -1 */
	TextRewriter rewrite;
	void *arg;
	bool has_changed; /* anything in the row at hand */
} Rewriting;

static void
rewrite_value(Rewriting *rewriting, JsonbValue *value)
{
	char *old =
		value->type == jbvString ? pnstrdup(value->val.string.val, value->val.string.len) : NULL;
	char *new = rewriting->rewrite(old, rewriting->arg);

	rewriting->has_changed |= new != old;
	*value = new != NULL ? (JsonbValue){.type = jbvString, .val.string = {strlen(new), new}}
						 : (JsonbValue){.type = jbvNull};
}

/*
 * Each write in the document is [[version, ...], value].  The column may be a part of every
 * version, and is the value of the write that has its name.
 */
static Datum
rewrite_writes(Rewriting *rewriting, Jsonb *writes)
{
	JsonbIterator *iterator = JsonbIteratorInit(&writes->root);
	JsonbParseState *builder = NULL;
	JsonbValue *result = NULL;
	JsonbIteratorToken previous = WJB_DONE;
	JsonbIteratorToken token;
	JsonbValue value;
	bool is_in_version = false;
	bool is_its_write = false;
	int index = 0;

	for (; (token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE; previous = token)
	{
		if (token == WJB_KEY)
			is_its_write = strcmp(pnstrdup(value.val.string.val, value.val.string.len),
								  rewriting->column) == 0;
		else if (token != WJB_ELEM)
		{
			is_in_version = token == WJB_BEGIN_ARRAY && previous == WJB_BEGIN_ARRAY;
			is_its_write &= token != WJB_END_OBJECT;
			index = 0;
		}
		else if (is_in_version ? index++ == rewriting->in_version : is_its_write && index++ == 0)
			rewrite_value(rewriting, &value);
		result = pushJsonbValue(&builder, token, token < WJB_BEGIN_ARRAY ? &value : NULL);
	}
	return JsonbPGetDatum(JsonbValueToJsonb(result));
}

static bool
rewrite_aside(TupleTableSlot *row, void *arg)
{
	Rewriting *rewriting = arg;
	Jsonb *partial = tombstone_row_jsonb(row, "partial");
	Jsonb *moved = tombstone_row_jsonb(row, "moved");
	Datum values[] = {0, 0, PointerGetDatum(&row->tts_tid)};

	rewriting->has_changed = false;
	if (partial != NULL)
		values[0] = rewrite_writes(rewriting, partial);
	if (moved != NULL)
		values[1] = rewrite_writes(rewriting, moved);
	if (!rewriting->has_changed)
		return false;
	SPI_connect();
	SPI_execute_with_args(psprintf("UPDATE ONLY %s SET partial = $1, moved = $2 WHERE ctid = $3",
								   table_to_sql(rewriting->target->tombstones)),
						  lengthof(values), (Oid[]){JSONBOID, JSONBOID, TIDOID}, values,
						  (char[]){partial ? ' ' : 'n', moved ? ' ' : 'n', ' '}, false, 0);
	SPI_finish();
	return false;
}

static void
rewrite_bound(const Rewriting *rewriting, const char *bound)
{
	Arg id = arg_int4(rewriting->target->id);
	Arg index = arg_int4(rewriting->in_version + 1);
	char *old = rows_text(
		catalog_query(psprintf("SELECT %s[$2] AS part FROM lww.target WHERE id = $1", bound), id,
					  index),
		0, "part");
	char *new = old != NULL ? rewriting->rewrite(old, rewriting->arg) : NULL;

	if (new != old)
		catalog_query(psprintf("UPDATE lww.target SET %s[$2] = $3 WHERE id = $1", bound), id, index,
					  arg_text(new));
}

void
stored_texts_rewrite(const Target *target, const char *column, TextRewriter rewrite, void *arg)
{
	static const char *const bounds[] = {"floor", "horizon", "cleared"};
	Rewriting rewriting = {target, column, -1, rewrite, arg};
	ListCell *cell;

	foreach (cell, target->version_columns)
		if (strcmp(lfirst(cell), column) == 0)
			rewriting.in_version = foreach_current_index(cell);
	for (size_t i = 0; rewriting.in_version >= 0 && i < lengthof(bounds); i++)
		rewrite_bound(&rewriting, bounds[i]);
	if (catalog_query("SELECT FROM lww.target WHERE id = $1 AND any_partial", arg_int4(target->id))
			.count > 0)
		tombstone_table_scan(target, rewrite_aside, &rewriting);
}

void
stored_texts_rewrite_parked(const Target *target, const char *column, TextRewriter rewrite,
							void *arg)
{
	QueryRows rows = catalog_query(
		"SELECT id, taken_row ->> $2 AS value FROM lww.parked_record"
		" WHERE jsonb_typeof(taken_row -> $2) = 'string' AND sink_id IN (SELECT id FROM lww.sink WHERE target_id = $1)",
		arg_int4(target->id), arg_text(column));

	for (uint64 row = 0; row < rows.count; row++)
	{
		char *old = rows_text(rows, row, "value");
		char *new = rewrite(old, arg);

		if (new != old)
			catalog_query(
				"UPDATE lww.parked_record SET taken_row = taken_row || jsonb_build_object($2, $3) WHERE id = $1",
				arg_int8(rows_int8(rows, row, "id")), arg_text(column), arg_text(new));
	}
}
