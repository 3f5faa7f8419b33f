/*
 * digests.c
 *		Keeps the digests of applied deltas in lww.digest_chunk.
 *
 * A row there has the digests of one key for a stretch of its numbers.  Each names the Content by
 * which it was made, and lww.content has the recipes of that.  A later delta is compared in just
 * those columns, so a column that is added does not matter.  If one of them is no longer read in
 * the same way, only the very same bytes prove a repeat, and any other delta is parked.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "catalog/role.h"
#include "compat.h"
#include "map/value_hash.h"
#include "rule/content.h"
#include "rule/sequence/digests.h"
#include "rule/sequence/number.h"
#include "store/direct.h"

/* Each delta writes its chunk again, so a longer one would save little room for more WAL. */
#define CHUNK_LENGTH 32

/* The columns of lww.digest_chunk.  The first three are its key. */
enum
{
	CHUNK_TARGET,
	CHUNK_KEY_HASH,
	CHUNK_NUMBER,
	CHUNK_WRITTEN_AT,
	CHUNK_DIGESTS,
	CHUNK_NATTS
};

typedef struct Digest
{
	int32 content; /* its id, or 0 for a number of which nothing is known */
	uint32 hash;
	uint32 value_hash;
} Digest;

typedef struct Chunk
{
	Digest digests[CHUNK_LENGTH];
	int length;
} Chunk;

/* An edit that has been applied, or is a duplicate. */
typedef struct Numbered
{
	Edit *edit;
	int64 key_hash;
	int64 number;
} Numbered;

typedef struct Digester
{
	const SinkPlan *plan;
	Content *content;
	Expression **combines;
	QueryRows known; /* the table's rows in lww.content */
} Digester;

static const Fault number_is_applied = {
	FAULT_TIE,
	ERRCODE_UNIQUE_VIOLATION,
	"another delta of its key has that number and other content, and has been applied. If that was the wrong one, or both count, correct the row by hand. Then remove this record with lww.discard.",
};

static const Fault cannot_compare = {
	FAULT_TIE,
	ERRCODE_UNIQUE_VIOLATION,
	"another delta of its key has that number and other bytes, and was applied before the sink's columns or settings changed. If this is no repeat, correct the row by hand. Then remove this record with lww.discard.",
};

static Digester
digester_create(const SinkPlan *plan)
{
	return (Digester){plan, content_of_plan(plan), mapping_combines(plan->mapping)};
}

/* What changes nothing adds nothing, so that an absent field and a null to combine are the same. */
static uint32
hash_delta(const Digester *digester, const Content *content, const Edit *edit)
{
	const Row *row = &edit->row;
	uint64 sum = 1;

	if (edit_deletes(edit))
		return 0;
	for (int i = 0; i < content->ncolumns; i++)
	{
		int column = content->columns[i].column;

		if (digester->plan->layout->columns[column].role == ROLE_CONTENT &&
			!row->unwritten[column] && !(row->nulls[column] && digester->combines[column] != NULL))
			sum += content_hash_column(&content->columns[i], row_get(row, column));
	}
	return (uint32) sum;
}

bool
digests_agree(const SinkPlan *plan, const Edit *a, const Edit *b)
{
	Digester digester = digester_create(plan);
	int level = guc_pin_conversion();
	bool agree =
		hash_delta(&digester, digester.content, a) == hash_delta(&digester, digester.content, b);

	guc_restore(level);
	return agree;
}

/* Two writers may both add a Content, which does no harm, and keeps one from waiting. */
static void
load_known_contents(Digester *digester)
{
	const Sink *sink = digester->plan->sink;

	digester->known = catalog_query(
		"WITH added AS (INSERT INTO lww.content (target_id, sink_id, id, recipes) SELECT $1, $2, $3, $4"
		"  WHERE NOT EXISTS (SELECT FROM lww.content WHERE target_id = $1 AND id = $3))"
		" SELECT id, recipes, cardinality(recipes) FROM lww.content WHERE target_id = $1",
		arg_int4(sink->target.id), arg_int4(sink->id), arg_int4(digester->content->id),
		content_recipes(digester->content));
}

/* Returns NULL unless the sink still reads all its columns as it did. */
static const Content *
find_content(const Digester *digester, int32 id)
{
	const Content *present = digester->content;
	QueryRows known = digester->known;
	Content *former;
	uint64 row = 0;

	if (id == present->id)
		return present;
	while (row < known.count && rows_int4(known, row, "id") != id)
		row++;
	if (row == known.count)
		return NULL;

	former = palloc(sizeof(Content));
	*former = (Content){id, .columns = palloc(present->ncolumns * sizeof(ContentColumn))};
	for (int i = 0; i < present->ncolumns; i++)
		if (content_column_is_in(&present->columns[i], rows_datum(known, row, "recipes").value))
			former->columns[former->ncolumns++] = present->columns[i];
	return former->ncolumns == rows_int4(known, row, "cardinality") ? former : NULL;
}

/*
 * Returns whether the chunk has changed.  A key that counts from the start again, as after its row
 * was deleted by hand, leaves behind what it held at later numbers.
 */
static bool
settle_edit(const Digester *digester, Chunk *chunk, const Numbered *numbered)
{
	int position = numbered->number % CHUNK_LENGTH;
	Digest *digest = &chunk->digests[position];
	Edit *edit = numbered->edit;
	const Content *content;

	if (edit->outcome != OUTCOME_DUPLICATE)
	{
		*digest = (Digest){digester->content->id, hash_delta(digester, digester->content, edit),
						   edit->value_hash};
		while (chunk->length > position + 1)
			chunk->digests[--chunk->length] = (Digest){0};
		chunk->length = position + 1;
		return true;
	}
	if (position >= chunk->length || digest->content == 0)
		return false;
	content = find_content(digester, digest->content);
	if (content != NULL ? hash_delta(digester, content, edit) != digest->hash
						: edit->value_hash != digest->value_hash)
	{
		edit->outcome = OUTCOME_PARKED;
		edit->fault = content != NULL ? &number_is_applied : &cannot_compare;
	}
	return false;
}

static Chunk
chunk_from_bytes(const bytea *bytes)
{
	Chunk chunk = {.length = Min(VARSIZE_ANY_EXHDR(bytes) / sizeof(Digest), CHUNK_LENGTH)};

	memcpy(chunk.digests, VARDATA_ANY(bytes), chunk.length * sizeof(Digest));
	return chunk;
}

/* The edits are all of the chunk that the store has sought, whose key is in the row. */
static void
settle_chunk(const Digester *digester, Store *store, Row *row, const Numbered *edits, int count)
{
	bool is_stored = store->next_row(store, row);
	Chunk chunk =
		is_stored ? chunk_from_bytes(DatumGetByteaPP(row->values[CHUNK_DIGESTS])) : (Chunk){0};
	bool has_changed = false;

	for (int i = 0; i < count; i++)
		has_changed |= settle_edit(digester, &chunk, &edits[i]);
	if (!has_changed)
		return;

	row->values[CHUNK_WRITTEN_AT] = TimestampTzGetDatum(GetCurrentTransactionStartTimestamp());
	row->values[CHUNK_DIGESTS] = PointerGetDatum(
		bytes_to_bytea((Bytes){(char *) chunk.digests, chunk.length * sizeof(Digest)}));
	if (!is_stored)
		store->insert(store, row);
	else if (!store->update(store, row))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("someone else is writing to table \"%s\"", "digest_chunk"));
}

static bool
share_chunk(const Numbered *a, const Numbered *b)
{
	return a->key_hash == b->key_hash && a->number / CHUNK_LENGTH == b->number / CHUNK_LENGTH;
}

/* The edits are sorted, so the index is read in order, and each chunk is written once. */
static void
settle_chunks(const Digester *digester, const Numbered *edits, int count)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "lww digests", ALLOCSET_DEFAULT_SIZES);
	Row row = {(Datum[CHUNK_NATTS]){Int32GetDatum(digester->plan->sink->target.id)},
			   (bool[CHUNK_NATTS]){false}};
	const Row *key = &row;
	Store *store = direct_open(catalog_relid("digest_chunk"), catalog_relid("digest_chunk_pkey"),
							   (Keys){&key, 1}, NULL);
	MemoryContext outer = MemoryContextSwitchTo(scratch);

	for (int first = 0, end; first < count; first = end)
	{
		CHECK_FOR_INTERRUPTS();
		for (end = first + 1; end < count && share_chunk(&edits[first], &edits[end]);)
			end++;
		row.values[CHUNK_KEY_HASH] = Int64GetDatum(edits[first].key_hash);
		row.values[CHUNK_NUMBER] = Int64GetDatum(edits[first].number / CHUNK_LENGTH);
		store->seek(store, 0);
		settle_chunk(digester, store, &row, edits + first, end - first);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(outer);
	store->close(store);
	MemoryContextDelete(scratch);
}

/* At one number, the edit that has been applied comes before its duplicates. */
static int
compare_numbered(const void *left, const void *right)
{
	const Numbered *a = left;
	const Numbered *b = right;

	if (a->key_hash != b->key_hash)
		return a->key_hash < b->key_hash ? -1 : 1;
	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return (a->edit->outcome == OUTCOME_DUPLICATE) - (b->edit->outcome == OUTCOME_DUPLICATE);
}

static bool
has_had_turn(const Edit *edit)
{
	return edit->outcome == OUTCOME_INSERTED || edit->outcome == OUTCOME_UPDATED ||
		   edit->outcome == OUTCOME_DELETED || edit->outcome == OUTCOME_DUPLICATE;
}

void
digests_settle(const SinkPlan *plan, Edit **edits, int count)
{
	Numbered *numbered = palloc(count * sizeof(Numbered));
	int nnumbered = 0;
	int level = guc_pin_conversion();

	for (int i = 0; i < count; i++)
		if (has_had_turn(edits[i]))
			numbered[nnumbered++] = (Numbered){edits[i], hash_of_key(plan->layout, &edits[i]->row),
											   sequence_number(plan->layout, &edits[i]->row)};
	if (nnumbered > 0)
	{
		Digester digester = digester_create(plan);

		load_known_contents(&digester);
		qsort(numbered, nnumbered, sizeof(Numbered), compare_numbered);
		settle_chunks(&digester, numbered, nnumbered);
	}
	guc_restore(level);
}

bool
digests_forget(const SinkPlan *plan, const Row *key)
{
	int level = guc_pin_conversion();
	int64 key_hash = hash_of_key(plan->layout, key);

	guc_restore(level);
	return catalog_query("DELETE FROM lww.digest_chunk WHERE target_id = $1 AND key_hash = $2",
						 arg_int4(plan->sink->target.id), arg_int8(key_hash))
			   .count > 0;
}

int64
digests_purge(const SinkPlan *plan, Datum older_than)
{
	return catalog_query(
			   "DELETE FROM lww.digest_chunk WHERE target_id = $1 AND written_at <= now() - $2",
			   arg_int4(plan->sink->target.id), arg_datum(INTERVALOID, older_than))
		.count;
}
