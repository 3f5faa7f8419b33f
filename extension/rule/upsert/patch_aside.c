/*
 * patch_aside.c
 *		Stores what a row cannot say about its patches, as jsonb.
 *
 * Writes are an object with a member for a column, which is one of
 *
 *		[]							it has had no write
 *		[["7"]]						it was written at this version ([] for a row from before)
 *		[["7"], "text"]				and with this value, where the table does not hold it
 *
 * If the table keeps places, a version ends with that of its write: [["7", "orders/3/1041"]].
 *
 * For a row in the table a column that is not listed is at the row's version, or has had no write
 * if it is late.  For one that waits aside all writes are listed.  "moved" is an array of such
 * objects, each with the version of its move under the name "", and of [["7"]] for each row whose
 * values are awaited.  All is in the types' text forms, so that it survives a dump.
 */
#include "postgres.h"

#include "catalog/role.h"
#include "decode/jsonb_build.h"
#include "map/place.h"
#include "map/row_text.h"
#include "rule/upsert/patch_aside.h"

typedef enum Extent
{
	VERSIONS_ONLY,
	ALL_VALUES,
	LONG_VALUES, /* only those that a source can leave out */
} Extent;

static void
push_write(JsonbParseState **builder, const Layout *layout, char *name, const Row *version,
		   const Row *row, int column)
{
	ListCell *cell;

	if (name != NULL)
		jsonb_push_text(builder, WJB_KEY, name);
	pushJsonbValue(builder, WJB_BEGIN_ARRAY, NULL);
	if (version != NULL)
	{
		pushJsonbValue(builder, WJB_BEGIN_ARRAY, NULL);
		foreach (cell, version_to_texts(layout, version))
			jsonb_push_text(builder, WJB_ELEM, lfirst(cell));
		if (has_version(layout, version) && place_is_kept(layout, version))
			jsonb_push_text(builder, WJB_ELEM, column_to_text(layout, version, layout->place));
		pushJsonbValue(builder, WJB_END_ARRAY, NULL);
	}
	if (version != NULL && row != NULL && !row->omitted[column])
		jsonb_push_text(builder, WJB_ELEM, column_to_text(layout, row, column));
	pushJsonbValue(builder, WJB_END_ARRAY, NULL);
}

/* Does the row in the table say by itself when the column was written? */
static bool
is_implied(const Layout *layout, const PatchedRow *patched, int column)
{
	const Row *version = patched->versions[column];

	if (layout->columns[column].is_late)
		return version == NULL;
	if (!has_version(layout, patched->row))
		return true;
	return version != NULL && version_compare(layout, patched->row, version) == 0 &&
		   (layout->place < 0 || layout->columns[column].role < ROLE_CONTENT ||
			column_compare(layout, layout->place, patched->row, version) == 0);
}

static bool
needs_listing(const Layout *layout, const PatchedRow *patched)
{
	for (int i = 0; patched->row != NULL && i < layout->ntracked; i++)
		if (!is_implied(layout, patched, layout->tracked[i]))
			return true;
	return false;
}

static void
push_writes(JsonbParseState **builder, const Layout *layout, const PatchedRow *patched,
			Extent extent)
{
	for (int i = 0; i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];
		const Row *version = patched->versions[column];

		if (extent == VERSIONS_ONLY ? is_implied(layout, patched, column) : version == NULL)
			continue;
		if (extent != LONG_VALUES || layout->columns[column].role != ROLE_CONTENT ||
			layout_attribute(layout, column)->attlen == -1)
			push_write(builder, layout, layout_name(layout, column), version,
					   extent == VERSIONS_ONLY ? NULL : patched->row, column);
	}
}

static JsonbContainer *
find_write(JsonbContainer *writes, const char *name)
{
	JsonbValue *write =
		writes != NULL ? getKeyJsonValueFromContainer(writes, name, strlen(name), NULL) : NULL;

	return write != NULL && write->type == jbvBinary && JsonContainerIsArray(write->val.binary.data)
			   ? write->val.binary.data
			   : NULL;
}

static char *
element_text(JsonbContainer *array, uint32 index)
{
	JsonbValue *element = getIthJsonbValueFromContainer(array, index);

	return element != NULL && element->type == jbvString
			   ? pnstrdup(element->val.string.val, element->val.string.len)
			   : NULL;
}

static Row *
read_version(const Layout *layout, JsonbContainer *write)
{
	JsonbValue *version = write != NULL ? getIthJsonbValueFromContainer(write, 0) : NULL;
	List *texts = NIL;
	Row *row;

	if (version == NULL || version->type != jbvBinary ||
		!JsonContainerIsArray(version->val.binary.data))
		return NULL;
	for (uint32 i = 0; i < JsonContainerSize(version->val.binary.data); i++)
		texts = lappend(texts, element_text(version->val.binary.data, i));
	row = version_from_texts(layout, texts);
	if (layout->place >= 0 && list_length(texts) > layout->nversions)
		column_from_text(layout, row, layout->place,
						 element_text(version->val.binary.data, layout->nversions));
	return row;
}

/* Writes that list the key are those of a row that is not in the table, and have all its values. */
static bool
has_values(const Layout *layout, JsonbContainer *writes)
{
	return read_version(layout, find_write(writes, layout_name(layout, layout->keys[0].column))) !=
		   NULL;
}

static PatchedRow
read_values(const Layout *layout, JsonbContainer *writes)
{
	PatchedRow patched =
		patched_create(layout, has_values(layout, writes) ? row_create(layout) : NULL);

	for (int i = 0; patched.row != NULL && i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];
		JsonbContainer *write = find_write(writes, layout_name(layout, column));

		patched.versions[column] = read_version(layout, write);
		if (write != NULL && JsonContainerSize(write) > 1)
			column_from_text(layout, patched.row, column, element_text(write, 1));
		else
			row_set_unwritten(layout, patched.row, column);
		patched.row->unwritten[column] = patched.versions[column] == NULL;
	}
	patched_update_place(layout, &patched);
	return patched;
}

/* A column without a write keeps what the table has, which the user may have put there. */
static PatchedRow
read_versions(const Layout *layout, const Row *row, JsonbContainer *writes)
{
	PatchedRow patched = patched_create(layout, row);

	/* Someone else has inserted the row, while the key's patches waited aside. */
	if (has_values(layout, writes))
		writes = NULL;
	for (int i = 0; i < layout->ntracked; i++)
	{
		int column = layout->tracked[i];
		JsonbContainer *write = find_write(writes, layout_name(layout, column));
		Row *version = read_version(layout, write);

		if (version != NULL)
			version->written_by = row->written_by;
		if (write != NULL || layout->columns[column].is_late)
			patched.versions[column] = version;
		if (patched.versions[column] != NULL)
			continue;
		patched.row->unwritten[column] = true;
		patched.row->omitted[column] = layout->columns[column].fill != NULL;
	}
	return patched;
}

Moves
moves_read(const Layout *layout, Jsonb *moved)
{
	int level = guc_pin_conversion();
	Moves moves = {NIL, NIL};

	for (uint32 i = 0; moved != NULL && JB_ROOT_IS_ARRAY(moved) && i < JB_ROOT_COUNT(moved); i++)
	{
		JsonbValue *element = getIthJsonbValueFromContainer(&moved->root, i);
		JsonbContainer *entry = element->type == jbvBinary ? element->val.binary.data : NULL;
		bool is_move = entry != NULL && JsonContainerIsObject(entry);
		const Row *version = read_version(layout, is_move ? find_write(entry, "") : entry);
		Move *move;

		if (version == NULL || !has_version(layout, version))
			continue;
		if (!is_move)
		{
			moves.awaited = lappend(moves.awaited, (Row *) version);
			continue;
		}
		move = palloc(sizeof(Move));
		*move = (Move){version, read_values(layout, entry)};
		moves.outgoing = lappend(moves.outgoing, move);
	}
	guc_restore(level);
	return moves;
}

Jsonb *
moves_write(const Layout *layout, const Moves *moves)
{
	JsonbParseState *builder = NULL;
	ListCell *cell;
	int level;

	if (moves->outgoing == NIL && moves->awaited == NIL)
		return NULL;
	level = guc_pin_conversion();
	pushJsonbValue(&builder, WJB_BEGIN_ARRAY, NULL);
	foreach (cell, moves->awaited)
		push_write(&builder, layout, NULL, lfirst(cell), NULL, 0);
	foreach (cell, moves->outgoing)
	{
		const Move *move = lfirst(cell);

		pushJsonbValue(&builder, WJB_BEGIN_OBJECT, NULL);
		push_write(&builder, layout, "", move->version, NULL, 0);
		push_writes(&builder, layout, &move->values, LONG_VALUES);
		pushJsonbValue(&builder, WJB_END_OBJECT, NULL);
	}
	guc_restore(level);
	return JsonbValueToJsonb(pushJsonbValue(&builder, WJB_END_ARRAY, NULL));
}

static JsonbContainer *
writes_of(const Aside *aside)
{
	return aside->partial != NULL && JB_ROOT_IS_OBJECT(aside->partial) ? &aside->partial->root
																	   : NULL;
}

bool
patch_waits_aside(const Layout *layout, const Aside *aside)
{
	return find_write(writes_of(aside), layout_name(layout, layout->keys[0].column)) != NULL;
}

bool
patch_lists_write_through(const Layout *layout, const Aside *aside, const Row *version)
{
	bool found = false;
	int level;

	if (version == NULL || aside->partial == NULL)
		return false;
	level = guc_pin_conversion();
	for (int i = 0; i < layout->ntracked && !found; i++)
	{
		const Row *write = read_version(
			layout, find_write(writes_of(aside), layout_name(layout, layout->tracked[i])));

		found = write != NULL && is_at_or_below(layout, write, version);
	}
	guc_restore(level);
	return found;
}

PatchState
patch_state_read(const Layout *layout, const Row *row, const Aside *aside)
{
	int level = guc_pin_conversion();
	JsonbContainer *writes = writes_of(aside);
	PatchState state = {
		.patched = row != NULL ? read_versions(layout, row, writes) : read_values(layout, writes),
		.tombstone = aside->tombstone,
		.moves = moves_read(layout, aside->moved),
	};

	guc_restore(level);
	return state;
}

void
patch_state_write(const Layout *layout, const PatchState *state, Aside *aside)
{
	int level = guc_pin_conversion();
	JsonbParseState *builder = NULL;
	bool is_in_table = patched_is_complete(layout, &state->patched);

	aside->partial = NULL;
	if (state->patched.row != NULL && (!is_in_table || needs_listing(layout, &state->patched)))
	{
		pushJsonbValue(&builder, WJB_BEGIN_OBJECT, NULL);
		push_writes(&builder, layout, &state->patched, is_in_table ? VERSIONS_ONLY : ALL_VALUES);
		aside->partial = JsonbValueToJsonb(pushJsonbValue(&builder, WJB_END_OBJECT, NULL));
	}
	aside->moved = moves_write(layout, &state->moves);
	guc_restore(level);
}
