/*
 * row_json.c
 *		Keys and versions as users see them: JSON objects with a member for each column.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "catalog/role.h"
#include "convert/convert.h"
#include "decode/field.h"
#include "map/row_json.h"

/* to_jsonb learns its argument's type from the expression that calls it, so we make one up. */
static JsonbValue
datum_to_json_value(Datum datum, Oid type)
{
	FmgrInfo function;
	Jsonb *jsonb;
	JsonbValue value;

	fmgr_info(F_TO_JSONB, &function);
	fmgr_info_set_expr((Node *) makeFuncExpr(F_TO_JSONB, JSONBOID,
											 list_make1(makeNullConst(type, -1, InvalidOid)),
											 InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL),
					   &function);
	jsonb = DatumGetJsonbP(FunctionCall1(&function, datum));
	if (!JsonbExtractScalar(&jsonb->root, &value))
		JsonbToJsonbValue(jsonb, &value);
	return value;
}

Datum
columns_to_jsonb(const Layout *layout, const SortColumn *columns, int count, const Row *row)
{
	JsonbParseState *state = NULL;
	int level = guc_pin_conversion();

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (const SortColumn *sort = columns; sort < columns + count; sort++)
	{
		char *name = layout_name(layout, sort->column);
		JsonbValue key = {.type = jbvString, .val.string = {strlen(name), name}};
		JsonbValue value = {.type = jbvNull};

		if (!row->nulls[sort->column])
			value = datum_to_json_value(row->values[sort->column], sort->type);
		pushJsonbValue(&state, WJB_KEY, &key);
		pushJsonbValue(&state, WJB_VALUE, &value);
	}
	guc_restore(level);
	return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}

Datum
edit_to_jsonb(const Layout *layout, const Edit *edit)
{
	SortColumn *columns = palloc(layout->nmapped * sizeof(SortColumn));
	int count = 0;

	for (int i = 0; i < layout->ncolumns; i++)
		if (layout->columns[i].role <= (edit_deletes(edit) ? ROLE_VERSION : ROLE_CONTENT) &&
			!edit->row.omitted[i] && !edit->row.unwritten[i])
			columns[count++] =
				(SortColumn){.column = i, .type = layout_attribute(layout, i)->atttypid};
	return columns_to_jsonb(layout, columns, count, &edit->row);
}

static const Value *
load_document(void *document)
{
	return document;
}

/* Not as a record is decoded: a string that holds JSON is just that string. */
static const Value *
parse_argument(const char *json)
{
	const Value *document = json_try_parse(bytes_from_server(json, strlen(json)));

	if (document == NULL)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("key or version is too large, or nested too deeply"));
	return document;
}

Row *
columns_from_jsonb(const Layout *layout, const SortColumn *columns, int count, Jsonb *jsonb)
{
	char *json = JsonbToCString(NULL, &jsonb->root, 0);
	const Value *document = parse_argument(json);
	Field *root = field_root("the argument", load_document, (void *) document);
	Field **fields = palloc(count * sizeof(Field *));
	Row *row = row_create(layout);
	int level = guc_pin_conversion();
	bool is_bare = count == 1 && document->kind != VALUE_OBJECT &&
				   (document->kind != VALUE_ARRAY || type_is_array(columns[0].type));

	if (!is_bare && document->kind == VALUE_ARRAY && (int) JB_ROOT_COUNT(jsonb) > count)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s has more elements than there are columns", json),
				errhint("An array is one key or version, with an element for each column."));
	for (int i = 0; i < count; i++)
		fields[i] = field_child(root, document->kind == VALUE_OBJECT
										  ? layout_name(layout, columns[i].column)
										  : psprintf("%d", i));
	for (int i = 0; i < count; i++)
	{
		const Value *value = is_bare ? document : field_value(fields[i]);

		if (value_is_null(value))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("%s has no value for column \"%s\"", json,
						   layout_name(layout, columns[i].column)),
					errhint("Write it as {\"%s\": ...}.", layout_name(layout, columns[i].column)));
		row_set(row, columns[i].column,
				convert(converter_create(columns[i].type, columns[i].typmod, NULL), value));
	}
	guc_restore(level);
	return row;
}
