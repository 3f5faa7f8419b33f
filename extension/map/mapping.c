/*
 * mapping.c
 *		Turns records into Edits, by a plan that is compiled once.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "compat.h"
#include "envelope/envelopes.h"
#include "map/column_map.h"
#include "map/mapping.h"
#include "map/order.h"
#include "map/record_key.h"
#include "map/unread.h"
#include "map/version_guard.h"
#include "registry/schemas.h"

struct Mapping
{
	const Layout *layout;
	Paths *paths;
	const Decoder *key_decoder;
	const Decoder *old_key_decoder;
	ColumnMap *maps;
	Envelope *envelope;
	Field *root;
	MappingNeeds needs;
	Order *order;          /* or NULL */
	bool needs_root;       /* a record without it would give a row of defaults */
	bool takes_whole_root; /* so that none of its fields is ignored */
	Selection *selection;
	Unread *unread;
	RecordKey *record_key; /* or NULL */
	VersionGuard *versions;
	NewFields new_fields;
	MemoryContext scratch; /* the decoded record, and what converting it leaves over */
	MemoryContext result_context;
	const KeyFilter *filter;

	/* What is being converted, for messages. */
	const ColumnMap *map;
	const Field *field;
};

static void
examine_root(Mapping *mapping)
{
	const Layout *layout = mapping->layout;

	for (const ColumnMap *map = mapping->maps; map < mapping->maps + layout->nmapped; map++)
		mapping->needs_root |= map->by_name && layout->columns[map->column].role == ROLE_CONTENT;
	mapping->takes_whole_root = column_maps_read(layout, mapping->maps, mapping->root);
}

static void
compile_checks(Mapping *mapping, const Sink *sink)
{
	Intake *intake =
		intake_create(sink, mapping->layout, mapping->paths, mapping->envelope, mapping->maps);

	mapping->selection = selection_compile(intake, sink, mapping->needs.leaves_absent_alone);
	intake_reserve_columns(intake);
	mapping->unread = unread_compile(intake, mapping->selection, !mapping->needs.skips_deletes);
	mapping->record_key =
		mapping->needs.skips_deletes ? NULL : record_key_compile(intake, mapping->key_decoder);
	mapping->versions = version_guard_compile(intake, sink->max_future);
}

Mapping *
mapping_compile(const Layout *layout, const Sink *sink, MappingNeeds needs)
{
	Mapping *mapping = palloc0(sizeof(Mapping));
	Paths *paths = paths_create(sink_decoder(sink, false));

	mapping->layout = layout;
	mapping->paths = paths;
	mapping->key_decoder = mapping->old_key_decoder = sink_decoder(sink, true);

	/* An old key comes in a header, which holds JSON whatever the format of keys is. */
	if (mapping->key_decoder->schemas != NULL)
		mapping->old_key_decoder = decoder_create("auto", true);
	mapping->envelope = envelope_named(sink->envelope)->create(sink, paths);
	mapping->root = mapping->envelope->root;
	mapping->needs = needs;
	if (sink->merge_by != NULL && strcmp(sink->merge_by, "timestamp") != 0)
		mapping->order = order_parse(paths, sink->merge_by);
	mapping->maps = column_maps_compile(layout, sink, paths, mapping->envelope, needs.takes_deltas);
	compile_checks(mapping, sink);
	examine_root(mapping);
	mapping->new_fields =
		(NewFields){CurrentMemoryContext, sink->on_new_field, mapping->envelope->own_prefix};
	mapping->scratch = AllocSetContextCreate(CurrentMemoryContext, "lww record", 32 * 1024,
											 32 * 1024, ALLOCSET_DEFAULT_MAXSIZE);
	return mapping;
}

pg_noreturn static void
report_unidentified(const Mapping *mapping, const ColumnMap *map, const Value *value,
					bool is_delete)
{
	const char *name = layout_name(mapping->layout, map->column);
	bool is_key = mapping->layout->columns[map->column].role == ROLE_KEY;

	ereport(
		ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		errmsg("record has no %s", is_key ? "key" : "version"),
		errdetail("Column \"%s\" is read from %s, which is %s.", name, column_map_describe(map),
				  value == NULL ? "absent" : "null"),
		is_delete && !is_key
			? errhint(
				  "If deletes carry their version in a header, add \"header.%s\" to the column's paths.",
				  name)
			: 0);
}

/* For a column that its first path has not served.  Returns a null if the record has cleared it. */
static const Value *
review_fallback(Mapping *mapping, const ColumnMap *map, const Value *value)
{
	if (!map->by_name)
		unread_check_paths(mapping->unread, map);
	if (value != NULL || !mapping->needs.leaves_absent_alone || map->combine != NULL ||
		!column_map_is_cleared(map))
		return value;
	mapping->field = linitial(map->fields);
	return value_make(VALUE_NULL, "", 0);
}

static bool
leaves_alone(const Mapping *mapping, const ColumnMap *map, const Value *value)
{
	if (value == NULL)
		return mapping->needs.leaves_absent_alone;
	if (value->is_implied)
		return mapping->needs.leaves_absent_alone && map->combine == NULL;
	return mapping->envelope->is_unchanged != NULL && mapping->envelope->is_unchanged(value);
}

static void
keep_result(Mapping *mapping, Edit *edit, int column, NullableDatum datum)
{
	MemoryContextSwitchTo(mapping->result_context);
	row_set_copy(mapping->layout, &edit->row, column, datum);
	MemoryContextSwitchTo(mapping->scratch);
}

static void
check_version(Mapping *mapping, const ColumnMap *map, const Value *value, Edit *edit)
{
	const Fault *wait =
		version_guard_check(mapping->versions, map, value, edit->row.values[map->column]);

	if (wait != NULL)
		edit->fault = fault_copy(wait, mapping->result_context);
	if (mapping->needs.check_version != NULL)
		mapping->needs.check_version(&edit->row, mapping->needs.arg);
}

/* Converts in the scratch context, and copies only the result to where the Edit is. */
static void
map_column(Mapping *mapping, const ColumnMap *map, Edit *edit)
{
	const Column *column = &mapping->layout->columns[map->column];
	bool is_constant = map->fields == NIL;
	const Value *value = column_map_read(map, &mapping->field);
	NullableDatum datum;

	if (!is_constant && (value == NULL || mapping->field != linitial(map->fields)) &&
		column->role != ROLE_KEY)
		value = review_fallback(mapping, map, value);
	if (column->role != ROLE_CONTENT && value_is_null(value) && !is_constant)
		report_unidentified(mapping, map, value, edit_deletes(edit));
	if (column->role == ROLE_CONTENT && !is_constant && leaves_alone(mapping, map, value))
	{
		edit->row.unwritten[map->column] = edit->is_partial = true;
		return;
	}
	if (value == NULL && !is_constant && (column->fill != NULL || !column->constant.isnull))
	{
		edit->row.omitted[map->column] = column->fill != NULL;
		row_set(&edit->row, map->column, column->constant);
		return;
	}

	/* A null goes through too, since a domain or an expression may have a say. */
	if (value == NULL)
		mapping->field = is_constant ? NULL : linitial(map->fields);
	mapping->map = map;
	datum = convert(map->converter, value);
	if (map->expression != NULL)
		datum = expression_evaluate(map->expression, &datum);
	if (datum.isnull && column->role != ROLE_CONTENT)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("a key or a version must not be null"));

	/* A partial row may wait aside, where no constraint would see this. */
	if (datum.isnull && column->is_required && mapping_makes_patches(mapping))
		ereport(
			ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
			errmsg("value is %s, and the column is NOT NULL", value == NULL ? "absent" : "null"));
	keep_result(mapping, edit, map->column, datum);
	if (column->role == ROLE_VERSION)
		check_version(mapping, map, value, edit);
	mapping->map = NULL;
}

static void
map_columns(Mapping *mapping, Edit *edit, ColumnRole first_role, ColumnRole last_role)
{
	for (const ColumnMap *map = mapping->maps; map < mapping->maps + mapping->layout->nmapped;
		 map++)
	{
		ColumnRole role = mapping->layout->columns[map->column].role;

		if (role < first_role || role > last_role)
			continue;
		if (map->is_position)
			keep_result(
				mapping, edit, map->column,
				(NullableDatum){mapping->envelope->position(mapping->envelope, &edit->source_time),
								false});
		else
			map_column(mapping, map, edit);
	}
}

/* An envelope's root may be a Field of its own, which the Paths do not reset. */
static void
reset_root(Mapping *mapping)
{
	if (field_top(mapping->root) == mapping->root)
		field_reset(mapping->root);
}

static void
begin_record(Mapping *mapping, const Record *record, const Decoder *key_decoder)
{
	paths_begin_record(mapping->paths, record, key_decoder);
	reset_root(mapping);
}

static Edit *
make_edit(Mapping *mapping, Action action)
{
	Edit *edit;

	MemoryContextSwitchTo(mapping->result_context);
	edit = edit_create(mapping->layout, action);
	MemoryContextSwitchTo(mapping->scratch);
	return edit;
}

static bool
shows_key(const Mapping *mapping)
{
	const Field *unused;

	for (const ColumnMap *map = mapping->maps; map < mapping->maps + mapping->layout->nmapped;
		 map++)
		if (mapping->layout->columns[map->column].role == ROLE_KEY && map->fields != NIL &&
			value_is_null(column_map_read(map, &unused)))
			return false;
	return true;
}

/* Returns NULL if the sink's key has a column that the source's key lacks. */
static const Row *
map_old_key(Mapping *mapping, Bytes bytes)
{
	const Record *record = mapping->paths->record;
	Record *only_key = palloc(sizeof(Record));
	Edit *key = NULL;

	*only_key = (Record){.key = bytes, .partition = -1, .offset = -1, .time = DT_NOBEGIN};
	begin_record(mapping, only_key, mapping->old_key_decoder);
	if (shows_key(mapping))
	{
		key = make_edit(mapping, ACTION_DELETE);
		map_columns(mapping, key, ROLE_KEY, ROLE_KEY);
	}
	begin_record(mapping, record, mapping->key_decoder);
	return key != NULL ? &key->row : NULL;
}

static bool
is_skipped(const Mapping *mapping, Action action)
{
	return action == ACTION_SKIP || (action != ACTION_UPSERT && mapping->needs.skips_deletes) ||
		   (mapping->selection->only_when != NULL &&
			!selection_takes(mapping->selection, action == ACTION_UPSERT));
}

static void
map_upsert(Mapping *mapping, Edit *edit, ColumnRole first_role)
{
	if (mapping->needs_root && value_is_null(field_value(mapping->root)))
		ereport(ERROR, errcode(ERRCODE_SQL_JSON_OBJECT_NOT_FOUND),
				errmsg("record has no %s", field_path(mapping->root)),
				errhint("If that makes it a delete, say so in deleted_when."));
	map_columns(mapping, edit, first_role, ROLE_CONTENT);
	if (mapping->order != NULL)
		order_read(mapping->order);
	if (!mapping->takes_whole_root)
		new_fields_note(&mapping->new_fields, mapping->paths, mapping->root);
}

/* Returns NULL if the edit is skipped, or the filter refuses its key. */
static Edit *
map_edit(Mapping *mapping, const Opened *opened, bool is_only)
{
	const KeyFilter *filter = mapping->filter;
	bool has_key = opened->action != ACTION_TRUNCATE;
	ColumnRole first_role = has_key ? ROLE_KEY : ROLE_VERSION;
	Edit *edit;

	if (is_skipped(mapping, opened->action))
		return NULL;
	edit = make_edit(mapping, opened->action);
	edit->overwrites = mapping->paths->record->overwrites;
	edit->gives_up_row = opened->gives_up_row;
	if (mapping->needs.takes_deltas && edit->action == ACTION_UPSERT)
		edit->value_hash = hash_bytes((const unsigned char *) mapping->paths->record->value.data,
									  (int) mapping->paths->record->value.len);
	if (edit->action == ACTION_UPSERT && selection_deletes(mapping->selection))
		edit->action = ACTION_DELETE;
	if (edit->action == ACTION_UPSERT)
		unread_check(mapping->unread);
	if (filter != NULL)
	{
		map_columns(mapping, edit, first_role, ROLE_KEY);
		if (!filter->is_wanted(has_key ? &edit->row : NULL, filter->arg))
			return NULL;
		first_role = ROLE_VERSION;
	}
	if (edit_deletes(edit))
		map_columns(mapping, edit, first_role, ROLE_VERSION);
	else
		map_upsert(mapping, edit, first_role);
	if (has_key && mapping->record_key != NULL)
		record_key_check(mapping->record_key, &edit->row);
	if (edit->action == ACTION_UPSERT && opened->old_key.data != NULL)
		edit->old_key = map_old_key(mapping, opened->old_key);
	return edit;
}

/* A null that the envelope would skip still has a key, which is why a lone edit is always tried. */
static Edit *
map_key(Mapping *mapping, const Opened *opened, bool is_only)
{
	Edit *edit;

	if (!is_only && (opened->action == ACTION_SKIP || opened->action == ACTION_TRUNCATE))
		return NULL;
	edit = make_edit(mapping, ACTION_DELETE);
	map_columns(mapping, edit, ROLE_KEY, ROLE_KEY);
	return edit;
}

static Edit *
map_key_and_version(Mapping *mapping, const Opened *opened, bool is_only)
{
	Edit *edit = map_key(mapping, opened, is_only);

	if (edit != NULL)
		map_columns(mapping, edit, ROLE_VERSION, ROLE_VERSION);
	return edit;
}

/* Takes each edit that the envelope finds through "map", and chains the results. */
static Edit *
map_record(Mapping *mapping, const Record *record, Edit *(*map)(Mapping *, const Opened *, bool) )
{
	Edit *first = NULL;
	Edit **link = &first;

	MemoryContextReset(mapping->scratch);
	mapping->result_context = MemoryContextSwitchTo(mapping->scratch);
	mapping->map = NULL;
	begin_record(mapping, record, mapping->key_decoder);
	for (int number = 0;; number++)
	{
		Opened opened = mapping->envelope->open(mapping->envelope, number);

		if ((*link = map(mapping, &opened, number == 0 && !opened.has_next)) != NULL)
			link = &(*link)->next;
		if (!opened.has_next)
			break;
		CHECK_FOR_INTERRUPTS();
		reset_root(mapping);
	}
	MemoryContextSwitchTo(mapping->result_context);
	MemoryContextReset(mapping->scratch);
	return first;
}

Edit *
mapping_edits(Mapping *mapping, const Record *record, const KeyFilter *filter)
{
	mapping->filter = filter;
	return map_record(mapping, record, map_edit);
}

Edit *
mapping_keys(Mapping *mapping, const Record *record)
{
	return map_record(mapping, record, map_key);
}

Edit *
mapping_keys_and_versions(Mapping *mapping, const Record *record)
{
	return map_record(mapping, record, map_key_and_version);
}

long double
mapping_order(Mapping *mapping, const Record *record)
{
	MemoryContext outer;
	long double order;

	MemoryContextReset(mapping->scratch);
	outer = MemoryContextSwitchTo(mapping->scratch);
	begin_record(mapping, record, mapping->key_decoder);
	order = strtold(order_read(mapping->order), NULL);
	MemoryContextSwitchTo(outer);
	return order;
}

Expression **
mapping_combines(const Mapping *mapping)
{
	Expression **combines = palloc0(mapping->layout->ncolumns * sizeof(Expression *));

	for (int i = 0; i < mapping->layout->nmapped; i++)
		combines[mapping->maps[i].column] = mapping->maps[i].combine;
	return combines;
}

const ColumnMap *
mapping_column_maps(const Mapping *mapping)
{
	return mapping->maps;
}

bool
mapping_makes_patches(const Mapping *mapping)
{
	return !mapping->needs.takes_deltas &&
		   (mapping->needs.leaves_absent_alone || mapping->envelope->is_unchanged != NULL ||
			mapping->layout->has_shared);
}

const Envelope *
mapping_envelope(const Mapping *mapping)
{
	return mapping->envelope;
}

Selection *
mapping_selection(Mapping *mapping)
{
	return mapping->selection;
}

NewFields *
mapping_new_fields(Mapping *mapping)
{
	return &mapping->new_fields;
}

char *
mapping_culprit(const Mapping *mapping)
{
	if (mapping->map == NULL)
		return NULL;
	return psprintf("column \"%s\", read from %s",
					layout_name(mapping->layout, mapping->map->column),
					mapping->field ? field_path(mapping->field) : "its expr");
}

static const ColumnMap *
first_version_map(const Mapping *mapping)
{
	const ColumnMap *map = mapping->maps;

	while (map->column != mapping->layout->versions[0].column)
		map++;
	return map;
}

bool
mapping_versions_by_position(const Mapping *mapping)
{
	return mapping->layout->nversions > 0 && first_version_map(mapping)->is_position;
}

bool
mapping_versions_by_offset(const Mapping *mapping)
{
	return mapping->layout->nversions > 0 &&
		   list_member_ptr(first_version_map(mapping)->fields, mapping->paths->roots[PART_OFFSET]);
}

bool
mapping_versions_by_offset_alone(const Mapping *mapping)
{
	Field *const *roots = mapping->paths->roots;
	bool has_offset = false;

	for (int i = 0; i < mapping->layout->nmapped; i++)
	{
		const ColumnMap *map = &mapping->maps[i];

		if (mapping->layout->columns[map->column].role != ROLE_VERSION ||
			list_member_ptr(map->fields, roots[PART_PARTITION]))
			continue;
		if (!list_member_ptr(map->fields, roots[PART_OFFSET]))
			return false;
		has_offset = true;
	}
	return has_offset;
}

bool
mapping_reads_delivery(const Mapping *mapping, int n)
{
	for (Part part = PART_TOPIC; part < PART_COUNT; part++)
		if (list_member_ptr(mapping->maps[n].fields, mapping->paths->roots[part]))
			return true;
	return false;
}
