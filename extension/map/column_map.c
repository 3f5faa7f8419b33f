/*
 * column_map.c
 *		Where in a record each column is read from, and how: the sink's "columns", compiled.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "convert/encoding.h"
#include "convert/rounding.h"
#include "map/column_map.h"
#include "map/combine.h"

/* One column's entry in "columns". */
typedef struct Entry
{
	List *fields;
	char *field; /* the name to look for, where that is not the column's */
	char *expr;
	char *combine;
	ConvertOptions options;
} Entry;

pg_noreturn static void
report_bad_entry(const char *name)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		errmsg("invalid entry for \"%s\" in columns", name),
		errhint(
			"Give a path, a list of paths, or an object with \"path\", \"field\", \"as\", \"scale\", \"strip_nul\", \"expr\" or \"combine\"."));
}

static char *
jsonb_string(const JsonbValue *value)
{
	return value->type == jbvString ? pnstrdup(value->val.string.val, value->val.string.len) : NULL;
}

static bool
next_member(JsonbIterator **members, char **name, JsonbValue *value)
{
	JsonbIteratorToken token;

	while ((token = JsonbIteratorNext(members, value, true)) != WJB_KEY)
		if (token == WJB_DONE)
			return false;
	*name = pnstrdup(value->val.string.val, value->val.string.len);
	JsonbIteratorNext(members, value, true);
	return true;
}

static List *
compile_paths(Paths *paths, const JsonbValue *spec, const char *name)
{
	List *fields = NIL;

	if (spec->type == jbvString)
		return list_make1(path_parse(paths, jsonb_string(spec)));
	if (spec->type != jbvBinary || !JsonContainerIsArray(spec->val.binary.data) ||
		JsonContainerSize(spec->val.binary.data) == 0)
		report_bad_entry(name);
	for (uint32 i = 0; i < JsonContainerSize(spec->val.binary.data); i++)
	{
		char *path = jsonb_string(getIthJsonbValueFromContainer(spec->val.binary.data, i));

		if (path == NULL)
			report_bad_entry(name);
		fields = lappend(fields, path_parse(paths, path));
	}
	return fields;
}

static void
read_option(Entry *entry, Paths *paths, const char *option, const JsonbValue *value,
			const char *name)
{
	char *string = jsonb_string(value);

	if (strcmp(option, "path") == 0)
		entry->fields = compile_paths(paths, value, name);
	else if (strcmp(option, "field") == 0 && string != NULL)
		entry->field = string;
	else if (strcmp(option, "expr") == 0 && string != NULL)
		entry->expr = string;
	else if (strcmp(option, "combine") == 0 && string != NULL)
		entry->combine = strcmp(string, "last") != 0 ? string : NULL;
	else if (strcmp(option, "as") == 0 && string != NULL)
		entry->options.encoding = encoding_by_name(string);
	else if (strcmp(option, "scale") == 0 && value->type == jbvNumeric)
		entry->options.scale =
			DatumGetInt16(DirectFunctionCall1(numeric_int2, NumericGetDatum(value->val.numeric)));
	else if (strcmp(option, "strip_nul") == 0 && value->type == jbvBool)
		entry->options.strips_nul = value->val.boolean;
	else
		report_bad_entry(name);
}

static Entry
read_entry(Jsonb *columns, Paths *paths, const char *name)
{
	JsonbValue *given =
		columns ? getKeyJsonValueFromContainer(&columns->root, name, strlen(name), NULL) : NULL;
	Entry entry = {.options.scale = SCALE_UNKNOWN};
	JsonbIterator *members;
	JsonbValue value;
	char *option = NULL;

	if (given == NULL)
		return entry;
	if (given->type != jbvBinary || !JsonContainerIsObject(given->val.binary.data))
	{
		entry.fields = compile_paths(paths, given, name);
		return entry;
	}
	members = JsonbIteratorInit(given->val.binary.data);
	while (next_member(&members, &option, &value))
		read_option(&entry, paths, option, &value, name);

	if (entry.fields != NIL && entry.field != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the entry for \"%s\" in columns has both \"path\" and \"field\"", name));
	if ((entry.options.encoding == ENCODING_DECIMAL) != (entry.options.scale != SCALE_UNKNOWN))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg(
				"the entry for \"%s\" in columns needs \"as\": \"decimal\" and \"scale\" together",
				name),
			errhint("The scale is the number of digits after the point at the source."));
	return entry;
}

static void
check_entries(const Layout *layout, Jsonb *columns)
{
	JsonbIterator *entries = JsonbIteratorInit(&columns->root);
	JsonbValue entry;
	char *name = NULL;

	if (!JB_ROOT_IS_OBJECT(columns))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("columns must be a JSON object"),
				errhint("Write it as {\"column\": \"value.field\"}."));
	while (next_member(&entries, &name, &entry))
		if (!column_is_mapped(layout, layout_find_column(layout, name, "columns")))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column \"%s\" in columns is one that the sink does not write", name),
					errdetail("It is generated, excluded, or the mark of a soft delete."));
}

/* A key column that the value lacks comes from the record's key. */
static void
fall_back_on_key(ColumnMap *map, const Layout *layout, Paths *paths)
{
	Field *key = paths->roots[PART_KEY];
	ListCell *cell;
	List *names = list_make1(layout_name(layout, map->column));

	foreach (cell, map->fields)
	{
		if (!map->by_name && field_top(lfirst(cell)) != paths->roots[PART_VALUE])
			return;
		if (field_name(lfirst(cell)) != NULL)
			names = lcons((char *) field_name(lfirst(cell)), names);
	}
	foreach (cell, names)
		map->fields = list_append_unique_ptr(map->fields, field_child(key, lfirst(cell)));
	if (layout->nkeys == 1)
		map->whole_key = key;
}

static bool
is_field_of_any(const Entry *entries, int count, const char *name)
{
	for (int i = 0; i < count; i++)
		if (entries[i].field != NULL && strcmp(entries[i].field, name) == 0)
			return true;
	return false;
}

static void
compile_conversion(ColumnMap *map, Entry *entry, Form_pg_attribute attribute)
{
	Oid parameter_type = encoding_natural_type(entry->options.encoding);

	if (entry->options.encoding == ENCODING_BITS && attribute->atttypid == BITOID &&
		attribute->atttypmod <= PG_INT16_MAX)
		entry->options.scale = attribute->atttypmod;
	if (entry->expr == NULL)
	{
		map->converter =
			converter_create(attribute->atttypid, attribute->atttypmod, &entry->options);
		return;
	}
	map->converter = converter_create(parameter_type, -1, &entry->options);
	map->expression = expression_compile(entry->expr, parameter_type, attribute);
}

/*
 * Returns the column as a delta must fit it, which is without its domain and its modifier: a
 * delta of -1 is right for a column of positive numbers.  A sum keeps its scale, or it would round.
 */
static Form_pg_attribute
compile_combine(ColumnMap *map, Entry *entry, const Layout *layout)
{
	Form_pg_attribute delta = memcpy(palloc(sizeof(*delta)), layout_attribute(layout, map->column),
									 ATTRIBUTE_FIXED_PART_SIZE);

	map->combine = combine_compile(layout, map->column, entry->combine);
	entry->options.takes_one_element = strcmp(entry->combine, "append") == 0;
	delta->atttypid = getBaseTypeAndTypmod(delta->atttypid, &delta->atttypmod);
	delta->atttypmod = entry->expr == NULL && strcmp(entry->combine, "sum") == 0
						   ? rounding_keep_scale(delta->atttypid, delta->atttypmod)
						   : -1;
	return delta;
}

ColumnMap *
column_maps_compile(const Layout *layout, const Sink *sink, Paths *paths, const Envelope *envelope,
					bool are_deltas)
{
	Field *root = envelope->root;
	ColumnMap *maps = palloc0(layout->nmapped * sizeof(ColumnMap));
	Entry *entries = palloc(layout->nmapped * sizeof(Entry));

	if (sink->columns != NULL)
		check_entries(layout, sink->columns);
	for (int i = 0; i < layout->nmapped; i++)
		entries[i] = read_entry(sink->columns, paths, layout_name(layout, layout->mapped[i]));

	for (int i = 0; i < layout->nmapped; i++)
	{
		ColumnMap *map = &maps[i];
		Entry *entry = &entries[i];
		const char *name = layout_name(layout, layout->mapped[i]);

		*map = (ColumnMap){.column = layout->mapped[i], .fields = entry->fields};
		map->is_position = envelope->position != NULL && layout->nversions == 1 &&
						   map->column == layout->versions[0].column &&
						   layout->versions[0].type == INT8ARRAYOID && entry->fields == NIL &&
						   entry->expr == NULL;
		if (map->is_position)
			continue;
		if (entry->combine != NULL &&
			(!are_deltas || layout->columns[map->column].role != ROLE_CONTENT))
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("column \"%s\" cannot have \"combine\"", name),
				errdetail("That is for mode \"sequence\", and not for the key or the version."));
		entry->options.rounding = entry->expr != NULL ? ROUNDING_ALLOWED
								  : layout->columns[map->column].role == ROLE_CONTENT
									  ? ROUNDING_OF_CONTENT
									  : ROUNDING_REFUSED;
		entry->options.types_are_hidden = envelope->hides_types && entry->fields == NIL;
		compile_conversion(map, entry,
						   entry->combine != NULL ? compile_combine(map, entry, layout)
												  : layout_attribute(layout, map->column));
		if (map->expression != NULL && !expression_uses_parameter(map->expression))
		{
			map->fields = NIL;
			continue;
		}

		/* After a rename both names serve, unless the new one is another column's old one. */
		map->by_name = entry->fields == NIL;
		if (entry->field != NULL)
			map->fields = list_make1(field_child(root, entry->field));
		if (map->by_name &&
			(entry->field == NULL || !is_field_of_any(entries, layout->nmapped, name)))
			map->fields = list_append_unique_ptr(map->fields, field_child(root, name));
		if (layout->columns[map->column].role == ROLE_KEY)
			fall_back_on_key(map, layout, paths);
	}
	return maps;
}

const Value *
column_map_read(const ColumnMap *map, const Field **from)
{
	const Value *found = NULL;
	ListCell *cell;

	foreach (cell, map->fields)
	{
		const Value *value = field_value(lfirst(cell));

		if (value == NULL)
			continue;
		*from = lfirst(cell);
		found = value;
		if (value->kind != VALUE_NULL)
			return value;
	}
	if (map->whole_key != NULL)
	{
		const Value *key = field_value(map->whole_key);

		if (!value_is_null(key) && !value_is_container(key))
		{
			*from = map->whole_key;
			return key;
		}
	}
	if (found == NULL)
		foreach (cell, map->fields)
			field_check_reachable(lfirst(cell));
	return found;
}

/* A null in place of an object, or an array that is too short, leaves nothing of what was in it. */
bool
column_map_is_cleared(const ColumnMap *map)
{
	ListCell *cell;

	foreach (cell, map->fields)
	{
		Field *parent = field_parent(field_first_absent(lfirst(cell)));
		const Value *holder = parent != NULL ? field_value(parent) : NULL;

		if (holder != NULL && !holder->is_implied &&
			(holder->kind == VALUE_NULL || holder->kind == VALUE_ARRAY))
			return true;
	}
	return false;
}

bool
column_maps_read(const Layout *layout, const ColumnMap *maps, const Field *field)
{
	ListCell *cell;

	for (const ColumnMap *map = maps; map < maps + layout->nmapped; map++)
		foreach (cell, map->fields)
			if (field_is_within(field, lfirst(cell)))
				return true;
	return false;
}

char *
column_map_describe(const ColumnMap *map)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach (cell, map->fields)
		appendStringInfo(&text, "%s%s", text.len > 0 ? " or " : "", field_path(lfirst(cell)));
	if (map->whole_key != NULL)
		appendStringInfoString(&text, " or key");
	return text.data;
}
