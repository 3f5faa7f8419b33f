/*
 * source.c
 *		Where in a record each column is read from: the sink's "columns", compiled.
 */
#include "postgres.h"

#include "map/source.h"

static void
pg_attribute_noreturn() report_bad_entry(const char *name)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid entry for \"%s\" in columns", name),
			errhint("Give a path, a list of paths, or {\"path\": either of those}."));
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
compile_entry(Source *source, Paths *paths, const JsonbValue *entry, const char *name)
{
	JsonbIterator *options;
	JsonbValue value;
	char *option = NULL;

	if (entry->type != jbvBinary || !JsonContainerIsObject(entry->val.binary.data))
	{
		source->fields = compile_paths(paths, entry, name);
		return;
	}
	options = JsonbIteratorInit(entry->val.binary.data);
	while (next_member(&options, &option, &value))
	{
		if (strcmp(option, "path") != 0)
			report_bad_entry(name);
		source->fields = compile_paths(paths, &value, name);
	}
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
		if (!layout->columns[layout_find_column(layout, name, "columns")].mapped)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("column \"%s\" in columns is one that the sink does not write", name),
					errdetail("It is generated."));
}

/* A key column that the value lacks comes from the record's key. */
static void
fall_back_on_key(Source *source, const Layout *layout, Paths *paths)
{
	Field *key = paths->roots[PART_KEY];
	ListCell *cell;
	List *names = list_make1(layout_name(layout, source->column));

	foreach (cell, source->fields)
	{
		if (field_top(lfirst(cell)) != paths->roots[PART_VALUE])
			return;
		if (field_name(lfirst(cell)) != NULL)
			names = lcons((char *) field_name(lfirst(cell)), names);
	}
	foreach (cell, names)
		source->fields = list_append_unique_ptr(source->fields, field_child(key, lfirst(cell)));
	if (layout->nkeys == 1)
		source->whole_key = key;
}

Source *
sources_compile(const Layout *layout, const Sink *sink, Paths *paths)
{
	Source *sources = palloc0(layout->nmapped * sizeof(Source));

	if (sink->columns != NULL)
		check_entries(layout, sink->columns);
	for (int i = 0; i < layout->nmapped; i++)
	{
		Source *source = &sources[i];
		Form_pg_attribute attribute = layout_attribute(layout, layout->mapped[i]);
		const char *name = NameStr(attribute->attname);
		JsonbValue *entry = sink->columns ? getKeyJsonValueFromContainer(&sink->columns->root, name,
																		 strlen(name), NULL)
										  : NULL;

		source->column = layout->mapped[i];
		source->converter = converter_create(attribute->atttypid, attribute->atttypmod);
		if (entry != NULL)
			compile_entry(source, paths, entry, name);
		if (source->fields == NIL)
			source->fields = list_make1(field_child(paths->roots[PART_VALUE], name));
		if (layout->columns[source->column].role == ROLE_KEY)
			fall_back_on_key(source, layout, paths);
	}
	return sources;
}

const Value *
source_read(const Source *source, const Field **from)
{
	const Value *found = NULL;
	ListCell *cell;

	foreach (cell, source->fields)
	{
		const Value *value = field_value(lfirst(cell));

		if (value == NULL)
			continue;
		*from = lfirst(cell);
		found = value;
		if (value->kind != VALUE_NULL)
			return value;
	}
	if (source->whole_key != NULL)
	{
		const Value *key = field_value(source->whole_key);

		if (!value_is_null(key) && !value_is_container(key))
		{
			*from = source->whole_key;
			return key;
		}
	}
	if (found == NULL)
		foreach (cell, source->fields)
			field_check_reachable(lfirst(cell));
	return found;
}

char *
source_describe(const Source *source)
{
	StringInfoData text;
	ListCell *cell;

	initStringInfo(&text);
	foreach (cell, source->fields)
		appendStringInfo(&text, "%s%s", text.len > 0 ? " or " : "", field_path(lfirst(cell)));
	if (source->whole_key != NULL)
		appendStringInfoString(&text, " or key");
	return text.data;
}
