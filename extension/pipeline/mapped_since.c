/*
 * mapped_since.c
 *		Reads and writes lww.mapped_since.
 *
 * A column's mapping is known by a hash of all that it depends on, so no kind of change can be
 * overlooked.  Dumps leave the table out, since transaction ids mean nothing elsewhere.  A table
 * for which it has no rows counts as having always been mapped as it is now.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/datum.h"

#include "catalog/query.h"
#include "pipeline/mapped_since.h"
#include "rule/content.h"
#include "rule/rule.h"

/* An xmin has 32 bits, so it cannot be compared with a transaction that is much older. */
#define MAX_AGE (INT64CONST(1) << 30)

static Datum
hash_column(const Layout *layout, int position, int32 recipe)
{
	Form_pg_attribute attribute = layout_attribute(layout, position);
	const Column *column = &layout->columns[position];
	uint32 facts[] = {
		position, column->role, recipe, column->fill != NULL,
		column->constant.isnull
			? 0
			: datum_image_hash(column->constant.value, attribute->attbyval, attribute->attlen)};

	return hash_any_extended((const unsigned char *) facts, sizeof(facts), 0);
}

/* A bigint[], by column.  The mode counts too, since it says what an absent field means. */
static Arg
hash_columns(const SinkPlan *plan)
{
	const Layout *layout = plan->layout;
	Datum *hashes = palloc(layout->ncolumns * sizeof(Datum));

	for (int i = 0; i < layout->ncolumns; i++)
		hashes[i] = hash_column(layout, i, 0);
	for (int i = 0; i < layout->nmapped; i++)
		hashes[layout->mapped[i]] =
			hash_column(layout, layout->mapped[i],
						content_recipe(plan, i) ^ plan->rule->mapping.leaves_absent_alone);
	return arg_array(INT8OID, hashes, layout->ncolumns);
}

void
mapped_since_begin(const Sink *sink)
{
	catalog_query("INSERT INTO lww.mapped_since VALUES ($1, $2, 0, 0)", arg_int4(sink->target.id),
				  arg_int4(sink->id));
}

/* A mapping that another sink of the table has, or a dropped one had, is as old as that one's. */
static void
record_mappings(const Sink *sink, Arg hashes)
{
	/* This transaction's own id must be below the one that is stored. */
	(void) GetTopTransactionId();
	catalog_query(
		"WITH ended AS (DELETE FROM lww.mapped_since r WHERE ctid = ANY (ARRAY(SELECT ctid FROM lww.mapped_since WHERE CASE WHEN target_id = $1"
		"  THEN sink_id = $2 AND hash <> ALL ($3) OR sink_id NOT IN (SELECT id FROM lww.sink WHERE target_id = $1)"
		"  ELSE target_id NOT IN (SELECT id FROM lww.target) END FOR UPDATE SKIP LOCKED)))"
		" INSERT INTO lww.mapped_since SELECT $1, $2, wanted, coalesce("
		"  (SELECT min(since) FROM lww.mapped_since WHERE target_id = $1 AND hash = wanted),"
		"  (SELECT $4 FROM lww.mapped_since WHERE target_id = $1 LIMIT 1), 0)"
		" FROM unnest($3) wanted ON CONFLICT DO NOTHING",
		arg_int4(sink->target.id), arg_int4(sink->id), hashes,
		arg_int8((int64) U64FromFullTransactionId(ReadNextFullTransactionId())));
}

static QueryRows
select_mappings(const Sink *sink, Arg hashes)
{
	return catalog_query(
		"SELECT since FROM unnest($3) WITH ORDINALITY u(hash, number) JOIN lww.mapped_since USING (hash)"
		" WHERE (target_id, sink_id) = ($1, $2) ORDER BY number",
		arg_int4(sink->target.id), arg_int4(sink->id), hashes);
}

bool
mapped_since_load(const SinkPlan *plan)
{
	const Layout *layout = plan->layout;
	const Sink *sink = plan->sink;
	Arg hashes = hash_columns(plan);
	bool are_older = true;
	FullTransactionId own;
	int64 next;
	QueryRows rows;

	if ((rows = select_mappings(sink, hashes)).count < layout->ncolumns)
	{
		record_mappings(sink, hashes);
		rows = select_mappings(sink, hashes);
		are_older = false;
	}
	own = GetTopFullTransactionIdIfAny();
	next = (int64) U64FromFullTransactionId(ReadNextFullTransactionId());
	for (int i = 0; i < layout->ncolumns; i++)
	{
		int64 since = rows.count == layout->ncolumns ? rows_int8(rows, i, "since") : 0;

		layout->columns[i].mapped_since =
			next - since < MAX_AGE ? (TransactionId) since : InvalidTransactionId;
		are_older &=
			!FullTransactionIdIsValid(own) || since <= (int64) U64FromFullTransactionId(own);
	}
	return are_older;
}
