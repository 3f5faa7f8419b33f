/*
 * combine.c
 *		A column's "combine", as an SQL expression.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "compat.h"
#include "map/combine.h"

/* No session's search_path counts, so a bare name is looked for beside the table first. */
static char *
function_name(const Layout *layout, const char *combine)
{
	List *name = stringToQualifiedNameList(combine, NULL);
	List *local =
		lcons(makeString(get_namespace_name(get_rel_namespace(layout->relid))), list_copy(name));

	if (list_length(name) == 1 &&
		FuncnameGetCandidates(local, 2, NIL, true, true, false, true) != NULL)
		name = local;
	if (FuncnameGetCandidates(name, 2, NIL, true, true, false, true) == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
			errmsg("\"combine\" cannot be \"%s\"", combine),
			errhint(
				"It can be \"last\", \"sum\", \"append\", \"greatest\", \"least\", or the name of a function of the old and the new value."));
	return NameListToQuotedString(name);
}

static const char *
expression_text(const Layout *layout, Oid type, const char *combine)
{
	if (strcmp(combine, "sum") == 0)
		return "coalesce($1 + $2, $2)";
	if (strcmp(combine, "append") == 0)
		return type == JSONBOID ? "coalesce($1, '[]') || $2" : "coalesce($1 || $2, $2)";
	if (strcmp(combine, "greatest") == 0 || strcmp(combine, "least") == 0)
		return psprintf("%s($1, $2)", combine);

	/* As with an aggregate, a strict function starts from the first value. */
	return psprintf("coalesce(%s($1, $2), CASE WHEN $1 IS NOT DISTINCT FROM NULL THEN $2 END)",
					function_name(layout, combine));
}

Expression *
combine_compile(const Layout *layout, int column, const char *combine)
{
	Form_pg_attribute attribute = layout_attribute(layout, column);
	Oid type = getBaseType(attribute->atttypid);

	return expression_compile_binary(expression_text(layout, type, combine), type, attribute);
}
