/*
 * keys.c
 *		Keys and versions as users see them: JSON objects with a member for each column.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "apply/keys.h"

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
columns_to_jsonb(const Layout *layout, const SortColumn *columns, int count, const Change *change)
{
	JsonbParseState *state = NULL;

	pushJsonbValue(&state, WJB_BEGIN_OBJECT, NULL);
	for (const SortColumn *sort = columns; sort < columns + count; sort++)
	{
		char *name = layout_name(layout, sort->column);
		JsonbValue key = {.type = jbvString, .val.string = {strlen(name), name}};
		JsonbValue value = {.type = jbvNull};

		if (!change->nulls[sort->column])
			value = datum_to_json_value(change->values[sort->column], sort->type);
		pushJsonbValue(&state, WJB_KEY, &key);
		pushJsonbValue(&state, WJB_VALUE, &value);
	}
	return JsonbPGetDatum(JsonbValueToJsonb(pushJsonbValue(&state, WJB_END_OBJECT, NULL)));
}
