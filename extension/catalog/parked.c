/*
 * parked.c
 *		Reads and writes lww.parked_record.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "catalog/parked.h"
#include "catalog/stored_record.h"

static const char *const kind_names[] = {[FAULT_BAD] = "bad",
										 [FAULT_WAITING] = "waiting",
										 [FAULT_TOO_LATE] = "too_late",
										 [FAULT_TIE] = "tie",
										 NULL};

static Arg
arg_hashes(List *hashes)
{
	Datum *elements = palloc(list_length(hashes) * sizeof(Datum));
	ListCell *cell;

	foreach (cell, hashes)
		elements[foreach_current_index(cell)] = Int32GetDatum(lfirst_int(cell));
	return arg_array(INT4OID, elements, list_length(hashes));
}

#define FAULT_ARGS(fault, awaited_keys)                                                            \
	arg_text(kind_names[(fault)->kind]), arg_text(unpack_sql_state((fault)->sqlstate)),            \
		arg_text((fault)->reason), arg_hashes(awaited_keys)

/*
 * The digest tells a record that is parked already.  The place alone would not do, since a topic
 * that is made again uses its offsets again.  In a table with no key, two equal records without
 * offsets are two entries ($13).  When several workers come upon one record, that counts as one
 * attempt ($14).
 */
void
parked_add(const Sink *sink, const Record *record, const Fault *fault, List *awaited_keys)
{
	Arg args[] = {[RECORD_NATTS] = arg_int4(sink->id),
				  FAULT_ARGS(fault, awaited_keys),
				  arg_datum(BOOLOID, sink->target.key_columns == NIL),
				  arg_datum(BOOLOID, sink->workers > 1)};

	if (fault->kind == FAULT_WAITING)
		sink_call_worker(sink);
	record_to_args(record, args);
	catalog_run(
		"INSERT INTO lww.parked_record AS p (" RECORD_COLUMNS
		", sink_id, kind, sqlstate, reason, awaited_keys, digest)"
		" VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, sha256(convert_to(ROW("
		"  encode(sha256($1), 'hex'), encode(sha256($2), 'hex'), $3, $4, $5, $6,"
		"  extract(epoch FROM $7))::text"
		"  || CASE WHEN $13 AND $6 IS NULL THEN gen_random_uuid()::text ELSE '' END, 'UTF8')))"
		" ON CONFLICT (sink_id, digest) DO UPDATE SET (kind, sqlstate, reason, awaited_keys) = ($9, $10, $11, $12),"
		"  attempts = p.attempts + (p.reason <> $11 OR NOT $14)::int",
		args, lengthof(args));
}

/*
 * A row that has been changed goes by its identity from then on, so that if it is taken again its
 * first values stay, which are the record's.  An entry that is met again gets a new id, since the
 * batch in hand may have put the row back, and be about to discard the old one.
 */
void
parked_add_row(const Sink *sink, const TakenRow *taken, List *identity, const Fault *fault)
{
	sink_call_worker(sink);
	catalog_query(
		"INSERT INTO lww.parked_record AS p"
		" (sink_id, taken_row, row_is_changed, kind, sqlstate, reason, awaited_keys, digest)"
		" SELECT $1, $2, $3, $5, $6, $7, $8, CASE WHEN $4 = '{}' THEN uuid_send(gen_random_uuid())"
		"  WHEN $3 OR EXISTS (SELECT FROM lww.parked_record WHERE (sink_id, digest) = ($1, identity))"
		"  THEN identity ELSE sha256(convert_to($2::text, 'UTF8')) END"
		" FROM sha256(convert_to($4::text, 'UTF8')) identity"
		" ON CONFLICT (sink_id, digest) DO UPDATE"
		" SET (id, taken_row, kind, sqlstate, reason) = (excluded.id, $2 || p.taken_row, $5, $6, $7)",
		arg_int4(sink->id), arg_datum(JSONBOID, JsonbPGetDatum(taken->texts)),
		arg_datum(BOOLOID, taken->is_changed), arg_strings(identity), FAULT_ARGS(fault, NIL));
}

void
parked_update(const Sink *sink, int64 id, const Fault *fault, List *awaited_keys)
{
	if (fault->kind == FAULT_WAITING)
		sink_call_worker(sink);
	catalog_query(
		"UPDATE lww.parked_record SET (kind, sqlstate, reason, awaited_keys) = ($2, $3, $4, $5),"
		" attempts = attempts + 1 WHERE id = $1",
		arg_int8(id), FAULT_ARGS(fault, awaited_keys));
}

uint64
parked_discard(const Sink *sink, Arg ids)
{
	return catalog_query("DELETE FROM lww.parked_record WHERE sink_id = $1 AND id = ANY ($2)",
						 arg_int4(sink->id), ids)
		.count;
}

void
parked_check_limit(const Sink *sink)
{
	QueryRows rows =
		catalog_query("SELECT reason FROM lww.parked_record WHERE sink_id = $1 AND kind = 'bad'"
					  " ORDER BY id OFFSET $2 LIMIT 1",
					  arg_int4(sink->id), arg_int8(sink->max_parked));

	if (rows.count > 0)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("sink \"%s\" has more bad records than max_parked allows (" INT64_FORMAT ")",
					   sink->name, sink->max_parked),
				errdetail("The first one too many: %s", rows_text(rows, 0, "reason")),
				errhint("Retry or discard those in lww.parked, or raise max_parked."));
}

int64
parked_last_id(void)
{
	return rows_int8(catalog_run("SELECT max(id) FROM lww.parked_record", NULL, 0), 0, "max");
}

/*
 * Each kind is read in the order of its index, so a call costs only as much as it returns.  A
 * record that has not said which keys it waits for may be waiting for any.
 */
static QueryRows
select_batch(const ParkedScan *scan, int limit)
{
	List *kinds = NIL;

	for (FaultKind kind = 0; kind_names[kind] != NULL; kind++)
		if (kind == FAULT_WAITING || !scan->only_waiting)
			kinds = lappend(kinds, (char *) kind_names[kind]);
	return catalog_query(
		psprintf(
			"SELECT * FROM lww.parked_record WHERE id = ANY (ARRAY("
			" SELECT id FROM (SELECT id, sum(bytes) OVER (ORDER BY id) - bytes AS bytes_before"
			"  FROM unnest($6) wanted, LATERAL ("
			"   SELECT id, coalesce(octet_length(value), pg_column_size(taken_row), 0)"
			"    + coalesce(octet_length(key), 0) AS bytes"
			"   FROM lww.parked_record WHERE sink_id = $1 AND kind = wanted AND id > $2 AND ($8 = 0 OR id <= $8)"
			"   AND ($3 IS NULL OR id = ANY ($3))"
			"   AND ($7 = '{}' OR awaited_keys IS NULL OR EXISTS (SELECT FROM unnest(awaited_keys) k WHERE k IN (SELECT unnest($7))))"
			"   ORDER BY id LIMIT $4) candidates) sized"
			" WHERE bytes_before < $5 ORDER BY id LIMIT $4)) ORDER BY id %s",
			scan->only_reads ? "" : "FOR UPDATE"),
		arg_int4(scan->sink->id), arg_int8(scan->after),
		scan->ids != NULL ? *scan->ids : (Arg){INT8ARRAYOID, {0, true}}, arg_int8(limit),
		arg_int8(BATCH_MAX_BYTES), arg_strings(kinds), arg_hashes(scan->changed_keys),
		arg_int8(scan->last_id));
}

static int
sqlstate_from_text(const char *code)
{
	return strlen(code) == 5 ? MAKE_SQLSTATE(code[0], code[1], code[2], code[3], code[4]) : 0;
}

List *
parked_next(ParkedScan *scan, int limit)
{
	QueryRows rows = select_batch(scan, limit);
	List *batch = NIL;

	for (uint64 row = 0; row < rows.count; row++)
	{
		Parked *parked = palloc(sizeof(Parked));
		NullableDatum taken = rows_datum(rows, row, "taken_row");

		*parked = (Parked){rows_int8(rows, row, "id"),
						   setting_choice("kind", kind_names, rows_text(rows, row, "kind")),
						   record_from_row(rows, row)};
		if (!taken.isnull)
			parked->taken =
				(TakenRow){DatumGetJsonbP(taken.value), rows_bool(rows, row, "row_is_changed")};
		parked->fault = (Fault){parked->kind, sqlstate_from_text(rows_text(rows, row, "sqlstate")),
								rows_text(rows, row, "reason")};
		scan->after = parked->id;
		batch = lappend(batch, parked);
	}
	return batch;
}
