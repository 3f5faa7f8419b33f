/*
 * expression.c
 *		A column's "expr": SQL of the sink's owner, in which $1 is the record's field.
 *
 * The field is only ever a parameter.  The expression must give the same result on a replay, so
 * we refuse what we can see will not: volatile functions, the current time, and queries.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parse_param.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "convert/convert.h"
#include "map/expression.h"
#include "path/path.h"

struct Expression
{
	ExprState *state;
	ExprContext *context;
	bool uses_parameter;
	const char *text; /* while it is being compiled */
};

/* An error's position is in our text, not in the statement that the client sent. */
static void
add_error_context(void *text)
{
	if (geterrposition() > 0)
	{
		internalerrposition(geterrposition());
		internalerrquery(text);
		errposition(0);
	}
	errcontext("expr \"%s\"", (char *) text);
}

static Node *
parse_one_expression(const char *text)
{
	SelectStmt *select =
		(SelectStmt *) linitial_node(RawStmt, raw_parser(text, RAW_PARSE_PLPGSQL_EXPR))->stmt;
	SelectStmt bare = {
		.type = T_SelectStmt, .targetList = select->targetList, .limitOption = select->limitOption};

	if (list_length(select->targetList) != 1 || !equal(select, &bare))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("expr must be one expression"));
	return linitial_node(ResTarget, select->targetList)->val;
}

static bool
is_clock(Oid function, void *arg)
{
	return function == F_NOW || function == F_TRANSACTION_TIMESTAMP ||
		   function == F_STATEMENT_TIMESTAMP || function == F_AGE_TIMESTAMP ||
		   function == F_AGE_TIMESTAMPTZ;
}

/* The parser has already turned 'now' into a time, so only the text can tell. */
static void
check_constant(const Const *constant, const char *text)
{
	const char *at = text + Max(constant->location, 0);
	const char *literal = constant->location >= 0 && *at == '\'' ? scan_quoted(&at) : NULL;

	if (literal != NULL && datetime_kind(constant->consttype) != 0)
		datetime_check_literal(literal, TIMES_AMONG_OTHERS);
}

/* Notes the use of $1, and checks constants, on the way. */
static bool
depends_on_session(Node *node, void *expression)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param))
		((Expression *) expression)->uses_parameter = true;
	if (IsA(node, Const))
		check_constant((Const *) node, ((Expression *) expression)->text);
	return IsA(node, SQLValueFunction) || check_functions_in_node(node, is_clock, NULL) ||
		   expression_tree_walker(node, depends_on_session, expression);
}

static Expression *
compile(const char *text, Oid parameter_type, int nparameters, Form_pg_attribute column)
{
	Oid types[] = {parameter_type, parameter_type};
	ErrorContextCallback error_context = {error_context_stack, add_error_context, (void *) text};
	Expression *expression = palloc0(sizeof(Expression));
	ParseState *parser = make_parsestate(NULL);
	Node *tree;
	Node *cast;

	error_context_stack = &error_context;
	expression->text = parser->p_sourcetext = text;
	setup_parse_fixed_parameters(parser, types, nparameters);
	tree = transformExpr(parser, parse_one_expression(text), EXPR_KIND_OTHER);
	if (parser->p_hasSubLinks || parser->p_hasAggs || parser->p_hasWindowFuncs ||
		expression_returns_set(tree))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("expr must not have a subquery, an aggregate or a function that returns a set"));
	if (nparameters == 1 &&
		(contain_volatile_functions(tree) || depends_on_session(tree, expression)))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("expr could give another result on a replay"),
			errhint(
				"Mark your own functions IMMUTABLE or STABLE. For the time of arrival, give the column a default."));

	cast = coerce_to_target_type(parser, tree, exprType(tree), column->atttypid, column->atttypmod,
								 COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
	if (cast == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("column \"%s\" is of type %s, but expr gives %s", NameStr(column->attname),
					   format_type_be(column->atttypid), format_type_be(exprType(tree))),
				errhint("Add a cast."));
	if (IsA(cast, Const))
		check_constant((Const *) cast, text);
	assign_expr_collations(parser, cast);
	free_parsestate(parser);

	expression->state = ExecInitExpr(expression_planner((Expr *) cast), NULL);
	expression->context = CreateStandaloneExprContext();
	expression->context->ecxt_param_list_info = makeParamList(nparameters);
	for (int i = 0; i < nparameters; i++)
		expression->context->ecxt_param_list_info->params[i] =
			(ParamExternData){.ptype = parameter_type};
	error_context_stack = error_context.previous;
	return expression;
}

Expression *
expression_compile(const char *text, Oid parameter_type, Form_pg_attribute column)
{
	return compile(text, parameter_type, 1, column);
}

Expression *
expression_compile_binary(const char *text, Oid parameter_type, Form_pg_attribute column)
{
	return compile(text, parameter_type, 2, column);
}

bool
expression_uses_parameter(const Expression *expression)
{
	return expression->uses_parameter;
}

NullableDatum
expression_evaluate(Expression *expression, const NullableDatum *parameters)
{
	ParamListInfo slots = expression->context->ecxt_param_list_info;
	NullableDatum result;

	for (int i = 0; i < slots->numParams; i++)
	{
		slots->params[i].value = parameters[i].value;
		slots->params[i].isnull = parameters[i].isnull;
	}
	ResetExprContext(expression->context);
	result.value = ExecEvalExpr(expression->state, expression->context, &result.isnull);
	return result;
}
