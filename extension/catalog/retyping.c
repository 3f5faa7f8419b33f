/*
 * retyping.c
 *		Does to other values what ALTER COLUMN ... TYPE has done to a column's.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "catalog/retyping.h"
#include "catalog/role.h"
#include "catalog/sql_text.h"

/* What the column's name stands for while an expression is parsed. */
typedef struct OldValue
{
	const char *column;
	Node *node;
} OldValue;

static Node *
resolve_column(ParseState *parser, ColumnRef *reference)
{
	const OldValue *old = parser->p_ref_hook_state;
	Node *name = llast(reference->fields);

	if (!IsA(name, String) || strcmp(strVal(name), old->column) != 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("USING reads more than column \"%s\"", old->column),
				errdetail("Only the key and the version of a deleted row are kept."));
	return copyObject(old->node);
}

static Node *
parse_for(const Retyping *retyping, Node *old_value)
{
	ParseState *parser = make_parsestate(NULL);
	OldValue old = {retyping->column, old_value};
	Node *result = old_value;

	parser->p_pre_columnref_hook = resolve_column;
	parser->p_ref_hook_state = &old;
	if (retyping->using != NULL)
		result = transformExpr(parser, copyObject(retyping->using), EXPR_KIND_ALTER_COL_TRANSFORM);
	result = coerce_to_target_type(parser, result, exprType(result), retyping->type,
								   retyping->typmod, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
	if (result == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("type %s cannot be cast automatically to type %s",
					   format_type_be(retyping->old_type), format_type_be(retyping->type)));
	assign_expr_collations(parser, result);
	free_parsestate(parser);
	return result;
}

/* CASE WHEN old_value IS NOT NULL THEN result END */
static Node *
unless_null(Node *old_value, Node *result)
{
	NullTest *test = makeNode(NullTest);
	CaseWhen *when = makeNode(CaseWhen);
	CaseExpr *choice = makeNode(CaseExpr);

	test->arg = (Expr *) old_value;
	test->nulltesttype = IS_NOT_NULL;
	when->expr = (Expr *) test;
	when->result = (Expr *) result;
	choice->casetype = exprType(result);
	choice->args = list_make1(when);
	choice->defresult = (Expr *) makeNullConst(choice->casetype, -1, exprCollation(result));
	test->location = when->location = choice->location = -1;
	return (Node *) choice;
}

Node *
retyping_parse(Retyping *retyping, AttrNumber attnum)
{
	Node *attribute =
		(Node *) makeVar(1, attnum, retyping->old_type, -1, retyping->old_collation, 0);
	Param *parameter = makeNode(Param);
	Node *result = parse_for(retyping, attribute);

	if (contain_volatile_functions(result))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("USING has a volatile function"),
				errdetail("It would give a deleted row a value that none of its records has."));
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = 1;
	parameter->paramtype = retyping->old_type;
	parameter->paramtypmod = -1;
	parameter->paramcollid = retyping->old_collation;
	parameter->location = -1;
	retyping->expression = parse_for(retyping, (Node *) parameter);
	return retyping->using != NULL ? unless_null(attribute, result) : result;
}

void
retyping_prepare(Retyping *retyping)
{
	retyping->state = ExecInitExpr(expression_planner((Expr *) retyping->expression), NULL);
	retyping->context = CreateStandaloneExprContext();
	retyping->context->ecxt_param_list_info = makeParamList(1);
}

Datum
retyping_convert(Retyping *retyping, Datum old)
{
	bool isnull;
	Datum result;

	ResetExprContext(retyping->context);
	retyping->context->ecxt_param_list_info->params[0] =
		(ParamExternData){.value = old, .ptype = retyping->old_type};
	result = ExecEvalExprSwitchContext(retyping->state, retyping->context, &isnull);
	if (isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("USING gives null for column \"%s\" of a deleted row", retyping->column));
	return result;
}

/* Texts are in fixed settings, while the conversion has the session's, as that of the rows had. */
char *
retyping_convert_text(Retyping *retyping, char *old)
{
	int level = guc_pin_conversion();
	Oid function;
	Oid parameter;
	bool is_varlena;
	Datum value;
	char *text;

	getTypeInputInfo(retyping->old_type, &function, &parameter);
	value = OidInputFunctionCall(function, old, parameter, -1);
	guc_restore(level);

	value = retyping_convert(retyping, value);

	level = guc_pin_conversion();
	getTypeOutputInfo(retyping->type, &function, &is_varlena);
	text = OidOutputFunctionCall(function, value);
	guc_restore(level);
	return text;
}

void
retyping_finish(Retyping *retyping)
{
	FreeExprContext(retyping->context, true);
}

void
retyping_check_caller(const Target *target)
{
	if (!has_privs_of_role(GetUserId(), role_owner_of(target->tombstones)))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("must be owner of the tombstones of table \"%s\"", get_rel_name(target->relid)),
			errhint("Have a superuser run ALTER TABLE %s OWNER TO %s;",
					table_to_sql(target->tombstones),
					quote_identifier(GetUserNameFromId(role_owner_of(target->relid), false))));
}
