/*
 * ddl_values.c
 *		Gives the values that wait aside, and those of parked rows, the new type of their column.
 *
 * They get the conversion that the table's rows are about to have.  Keys and versions, which are in
 * more places and must not become null, are left to ddl_types.c, except in parked rows.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_expr.h"
#include "parser/parse_relation.h"
#include "parser/parse_type.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "catalog/ddl_values.h"
#include "catalog/retyping.h"
#include "catalog/role.h"
#include "catalog/stored_texts.h"
#include "catalog/target_define.h"
#include "catalog/tombstone_table.h"

typedef struct Conversion
{
	Relation table;
	Form_pg_attribute attribute;
	Node *expression;        /* of the table's row */
	const char *search_path; /* the statement's, which the functions in that may need */
	ExprContext *context;
	ExprState *state; /* NULL until there is a value to convert */
} Conversion;

/* Returns NULL if there is no cast, which the statement itself will say. */
static Node *
parse_conversion(Relation table, Form_pg_attribute attribute, const ColumnDef *definition)
{
	ParseState *parser = make_parsestate(NULL);
	Node *result = (Node *) makeVar(1, attribute->attnum, attribute->atttypid, attribute->atttypmod,
									attribute->attcollation, 0);
	Oid type;
	int32 typmod;

	addNSItemToQuery(
		parser, addRangeTableEntryForRelation(parser, table, AccessShareLock, NULL, false, true),
		false, true, true);
	if (definition->raw_default != NULL)
		result = transformExpr(parser, copyObject(definition->raw_default),
							   EXPR_KIND_ALTER_COL_TRANSFORM);
	typenameTypeIdAndMod(parser, definition->typeName, &type, &typmod);
	result = coerce_to_target_type(parser, result, exprType(result), type, typmod,
								   COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
	assign_expr_collations(parser, result);
	free_parsestate(parser);
	return result;
}

static void
prepare(Conversion *conversion)
{
	MemoryContext outer = MemoryContextSwitchTo(conversion->context->ecxt_per_query_memory);
	Bitmapset *read = NULL;

	pull_varattnos(conversion->expression, 1, &read);
	if (!bms_is_empty(bms_del_member(read, conversion->attribute->attnum -
											   FirstLowInvalidHeapAttributeNumber)))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("USING reads more than column \"%s\"", NameStr(conversion->attribute->attname)),
			errdetail("A value that waits aside may lack the rest of its row."));
	conversion->state = ExecInitExpr(expression_planner((Expr *) conversion->expression), NULL);
	MemoryContextSwitchTo(outer);
}

static NullableDatum
evaluate(Conversion *conversion, NullableDatum old)
{
	TupleTableSlot *row = ExecStoreAllNullTuple(conversion->context->ecxt_scantuple);
	int level = NewGUCNestLevel();
	NullableDatum new;

	guc_pin("search_path", conversion->search_path);
	if (conversion->state == NULL)
		prepare(conversion);
	row->tts_values[conversion->attribute->attnum - 1] = old.value;
	row->tts_isnull[conversion->attribute->attnum - 1] = old.isnull;
	ResetExprContext(conversion->context);
	new.value = ExecEvalExprSwitchContext(conversion->state, conversion->context, &new.isnull);
	guc_restore(level);
	return new;
}

/* Texts are in fixed settings, while the conversion has the session's, as that of the rows has. */
static char *
convert_text(char *text, void *arg)
{
	Conversion *conversion = arg;
	NullableDatum datum = {.isnull = text == NULL};
	int level = guc_pin_conversion();
	Oid function;
	Oid parameter;
	bool is_varlena;

	getTypeInputInfo(getBaseType(conversion->attribute->atttypid), &function, &parameter);
	if (text != NULL)
		datum.value = OidInputFunctionCall(function, text, parameter, -1);
	guc_restore(level);

	datum = evaluate(conversion, datum);

	level = guc_pin_conversion();
	getTypeOutputInfo(exprType(conversion->expression), &function, &is_varlena);
	text = datum.isnull ? NULL : OidOutputFunctionCall(function, datum.value);
	guc_restore(level);
	return text;
}

static void
explain_failure(void *arg)
{
	const Conversion *conversion = arg;
	int category = ERRCODE_TO_CATEGORY(geterrcode());

	errcontext("converting column \"%s\" in the values that wait aside for table \"%s\"",
			   NameStr(conversion->attribute->attname), RelationGetRelationName(conversion->table));
	if (category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_FEATURE_NOT_SUPPORTED ||
		category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION)
		errhint(
			"Use an expression that fits those too. Or let their rows come in first, or give up their keys with lww.forget.");
}

static void
explain_parked_failure(void *arg)
{
	const Conversion *conversion = arg;

	errcontext("converting column \"%s\" in the parked rows of table \"%s\"",
			   NameStr(conversion->attribute->attname), RelationGetRelationName(conversion->table));
	errhint(
		"They are those in lww.parked that have a taken_row. Let them land with lww.retry, or give them up with lww.discard.");
}

/* The user's expression is parsed as the statement's will be, but runs as the values' owner. */
static void
convert_all(const Target *target, Conversion *conversion, bool is_parked)
{
	ErrorContextCallback context = {
		error_context_stack, is_parked ? explain_parked_failure : explain_failure, conversion};
	TupleTableSlot *row =
		MakeSingleTupleTableSlot(RelationGetDescr(conversion->table), &TTSOpsVirtual);
	RoleSwitch outer;

	conversion->search_path = pstrdup(namespace_search_path);
	conversion->context = CreateStandaloneExprContext();
	conversion->context->ecxt_scantuple = row;
	outer = owner_enter(is_parked ? target->relid : target->tombstones);
	error_context_stack = &context;
	(is_parked ? stored_texts_rewrite_parked : stored_texts_rewrite)(
		target, NameStr(conversion->attribute->attname), convert_text, conversion);
	error_context_stack = context.previous;
	FreeExprContext(conversion->context, true);
	owner_leave(outer);
	ExecDropSingleTupleTableSlot(row);
}

static void
convert_aside(const Target *target, Conversion conversion, const ColumnDef *definition)
{
	const char *name = NameStr(conversion.attribute->attname);

	if (strings_contain(target->key_columns, name) ||
		strings_contain(target->version_columns, name) || !tombstone_table_exists(target))
		return;
	retyping_check_caller(target);
	conversion.expression = parse_conversion(conversion.table, conversion.attribute, definition);
	if (conversion.expression != NULL)
		convert_all(target, &conversion, false);
}

/* parked_rows.c refuses USING.  The type's modifier is applied when such a row is read. */
static void
convert_parked(const Target *target, Conversion conversion, const ColumnDef *definition)
{
	ColumnDef unmodified = *definition;

	if (definition->raw_default != NULL)
		return;
	unmodified.typeName = makeTypeNameFromOid(typenameTypeId(NULL, definition->typeName), -1);
	conversion.expression = parse_conversion(conversion.table, conversion.attribute, &unmodified);
	if (conversion.expression != NULL)
		convert_all(target, &conversion, true);
}

void
ddl_convert_values(const Target *target, const AlterTableCmd *command)
{
	AttrNumber attnum = get_attnum(target->relid, command->name);
	Conversion conversion = {0};

	if (attnum <= 0)
		return;

	/* The statement may be on a table above, and has yet to ask this. */
	target_check_owned(target->relid);
	conversion.table = table_open(target->relid, NoLock);
	conversion.attribute = TupleDescAttr(RelationGetDescr(conversion.table), attnum - 1);
	convert_aside(target, conversion, castNode(ColumnDef, command->def));
	convert_parked(target, conversion, castNode(ColumnDef, command->def));
	table_close(conversion.table, NoLock);
}
