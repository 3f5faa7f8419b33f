/*
 * backfill.c
 *		CALL lww.backfill: the rows of a query, through the same rule as records.
 *
 * Each chunk is a transaction, so the sink's worker can take turns with us.  A row that cannot
 * be applied is an error and not parked: it is still at its source, and a repeat is harmless.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "tcop/pquery.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "catalog/call.h"
#include "catalog/role.h"
#include "catalog/stored_record.h"
#include "map/row_json.h"
#include "pipeline/pipeline.h"
#include "rule/rules.h"
#include "store/buckets.h"

#define ROWS_PER_FETCH 100

PG_FUNCTION_INFO_V1(lww_backfill);

/* How to make an Edit of one of the query's rows. */
typedef struct RowReader
{
	const Layout *layout;
	ExprContext *context;
	TupleTableSlot *row;
	ExprState **casts; /* by column of the target; NULL if it takes its default */
} RowReader;

/* As an INSERT would cast it. */
static ExprState *
prepare_cast(Form_pg_attribute from, Form_pg_attribute to)
{
	Var *value = makeVar(1, from->attnum, from->atttypid, from->atttypmod, from->attcollation, 0);
	Node *cast =
		coerce_to_target_type(NULL, (Node *) value, from->atttypid, to->atttypid, to->atttypmod,
							  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);

	if (cast == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" is of type %s, but the query gives %s", NameStr(to->attname),
					   format_type_be(to->atttypid), format_type_be(from->atttypid)),
				errhint("Cast it in the query."));
	assign_expr_collations(NULL, cast);
	return ExecInitExpr(expression_planner((Expr *) cast), NULL);
}

/* A column that the query lacks, and that has no default, is a null that a domain may refuse. */
static ExprState *
prepare_null(const Layout *layout, int column)
{
	Form_pg_attribute attribute = layout_attribute(layout, column);
	Oid base = getBaseType(attribute->atttypid);
	Node *null = (Node *) makeNullConst(base, -1, attribute->attcollation);

	if (layout->columns[column].fill != NULL || !layout->columns[column].constant.isnull)
		return NULL;
	return ExecInitExpr((Expr *) coerce_to_domain(null, base, -1, attribute->atttypid,
												  COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1,
												  false),
						NULL);
}

static RowReader
prepare_reader(const Layout *layout, TupleDesc desc)
{
	RowReader reader = {layout, CreateStandaloneExprContext(),
						MakeSingleTupleTableSlot(desc, &TTSOpsHeapTuple),
						palloc0(layout->ncolumns * sizeof(ExprState *))};

	reader.context->ecxt_scantuple = reader.row;
	for (int i = 0; i < desc->natts; i++)
	{
		const char *name = NameStr(TupleDescAttr(desc, i)->attname);
		int column = layout_find_column(layout, name, "the query");

		/* Rows that are copied from another sink's table have no place in this one's topics. */
		if (column == layout->place)
			continue;
		if (!column_is_mapped(layout, column) || reader.casts[column] != NULL)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				column_is_mapped(layout, column)
					? errmsg("the query has column \"%s\" twice", name)
					: errmsg("the query has column \"%s\", which the sink does not write", name));
		reader.casts[column] =
			prepare_cast(TupleDescAttr(desc, i), layout_attribute(layout, column));
	}
	for (int i = 0; i < layout->nmapped; i++)
		if (reader.casts[layout->mapped[i]] == NULL)
			reader.casts[layout->mapped[i]] = prepare_null(layout, layout->mapped[i]);
	return reader;
}

static Edit *
read_row(const RowReader *reader, HeapTuple tuple)
{
	const Layout *layout = reader->layout;
	Edit *edit = edit_create(layout, ACTION_UPSERT);

	ResetExprContext(reader->context);
	ExecStoreHeapTuple(tuple, reader->row, false);
	for (int i = 0; i < layout->nmapped; i++)
	{
		int column = layout->mapped[i];
		NullableDatum datum = layout->columns[column].constant;

		if (reader->casts[column] != NULL)
			datum.value =
				ExecEvalExprSwitchContext(reader->casts[column], reader->context, &datum.isnull);
		else
			edit->row.omitted[column] = layout->columns[column].fill != NULL;
		if (datum.isnull && layout->columns[column].role != ROLE_CONTENT)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("a row of the query has no value for column \"%s\"",
						   layout_name(layout, column)),
					errdetail("Every row needs its key and its version."));
		row_set_copy(layout, &edit->row, column, datum);
	}
	return edit;
}

/* As it will be in memory, once its values are detoasted. */
static size_t
row_size(HeapTuple tuple, TupleDesc desc)
{
	size_t size = tuple->t_len;

	for (int i = 0; i < desc->natts; i++)
	{
		bool isnull = true;
		Datum value =
			TupleDescAttr(desc, i)->attlen == -1 ? heap_getattr(tuple, i + 1, desc, &isnull) : 0;

		if (!isnull)
			size += toast_raw_datum_size(value) - VARSIZE_ANY(DatumGetPointer(value));
	}
	return size;
}

/* The query is the caller's code, so it is run as the caller, before the plan is opened. */
static List *
fetch_chunk(Portal portal, bool *is_last)
{
	MemoryContext context = CurrentMemoryContext;
	List *tables = NIL;
	size_t bytes = 0;

	while (!*is_last && list_length(tables) < BATCH_MAX_RECORDS / ROWS_PER_FETCH &&
		   bytes < BATCH_MAX_BYTES)
	{
		SPI_cursor_fetch(portal, true, ROWS_PER_FETCH);
		MemoryContextSwitchTo(context);
		tables = lappend(tables, SPI_tuptable);
		*is_last = SPI_processed < ROWS_PER_FETCH;
		for (uint64 i = 0; i < SPI_processed; i++)
			bytes += row_size(SPI_tuptable->vals[i], SPI_tuptable->tupdesc);
	}
	return tables;
}

static void
apply_chunk(Job *job, List *tables, TupleDesc desc)
{
	const Layout *layout = job->plan->layout;
	int level = guc_pin_conversion();
	RowReader reader = prepare_reader(layout, desc);
	Edit **edits = palloc(BATCH_MAX_RECORDS * sizeof(Edit *));
	const BatchItem *items;
	int count = 0;
	ListCell *cell;

	foreach (cell, tables)
		for (uint64 i = 0; i < ((SPITupleTable *) lfirst(cell))->numvals; i++)
			edits[count++] = read_row(&reader, ((SPITupleTable *) lfirst(cell))->vals[i]);
	guc_restore(level);

	items = pipeline_apply_edits(job, edits, count);
	for (int i = 0; i < count; i++)
		if (item_fault(&items[i]) != NULL)
			ereport(
				ERROR, errcode(item_fault(&items[i])->sqlstate),
				errmsg("could not apply the row with key %s",
					   JsonbToCString(
						   NULL, &DatumGetJsonbP(key_to_jsonb(layout, &edits[i]->row))->root, 0)),
				errdetail("%s", item_fault(&items[i])->reason),
				errhint("Earlier chunks are committed. It is safe to run the backfill again."));
	ExecDropSingleTupleTableSlot(reader.row);
	FreeExprContext(reader.context, true);
}

static Portal
open_query(const char *query)
{
	SPIPlanPtr plan = SPI_prepare_cursor(query, 0, NULL, CURSOR_OPT_NO_SCROLL);
	Portal portal = NULL;

	if (plan != NULL && SPI_is_cursor_plan(plan))
		portal = SPI_cursor_open(NULL, plan, NULL, NULL, false);

	/* Nothing has run yet.  Only this kind of portal can outlast a commit. */
	if (portal == NULL || portal->strategy != PORTAL_ONE_SELECT)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the query must be one SELECT that writes nothing"));

	/* As in a PL/pgSQL loop, the first commit stores the rest of the result. */
	PinPortal(portal);
	return portal;
}

Datum
lww_backfill(PG_FUNCTION_ARGS)
{
	bool may_commit = fcinfo->context != NULL && IsA(fcinfo->context, CallContext) &&
					  !castNode(CallContext, fcinfo->context)->atomic;
	char *query = TextDatumGetCString(call_required(fcinfo, "query"));
	Job job = {.ignores_horizon = DatumGetBool(call_required(fcinfo, "force"))};
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "lww backfill", ALLOCSET_DEFAULT_SIZES);
	bool is_last = false;
	Portal portal;

	rule_check_command(sink_from_call(fcinfo, NoLock), COMMAND_BACKFILL, "lww.backfill");
	SPI_connect_ext(may_commit ? SPI_OPT_NONATOMIC : 0);
	portal = open_query(query);
	while (!is_last)
	{
		List *tables;
		ListCell *cell;

		MemoryContextSwitchTo(context);
		EnsurePortalSnapshotExists();
		tables = fetch_chunk(portal, &is_last);
		job.plan = plan_open(sink_from_call(fcinfo, ShareLock), RowExclusiveLock);
		if (!may_commit)
			buckets_lock(job.plan->layout, ALL_BUCKETS);
		apply_chunk(&job, tables, portal->tupDesc);
		plan_close(job.plan);
		foreach (cell, tables)
			SPI_freetuptable(lfirst(cell));
		MemoryContextReset(context);
		if (may_commit && !is_last)
			SPI_commit();
	}
	UnpinPortal(portal);
	SPI_cursor_close(portal);
	SPI_finish();
	ereport(NOTICE, errmsg("backfill: %s", counts_describe(&job.counts)));
	PG_RETURN_VOID();
}
