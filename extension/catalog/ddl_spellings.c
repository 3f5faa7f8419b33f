/*
 * ddl_spellings.c
 *		Follows the changes to a type after which its values are spelled otherwise.
 *
 * A table's rows do not notice a renamed enum value, or an attribute that is added or dropped.  But
 * what is kept outside the table is text, which would no longer be read, or be read wrongly.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_type.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "catalog/ddl_spellings.h"
#include "catalog/former_sinks.h"
#include "catalog/role.h"
#include "catalog/stored_texts.h"
#include "catalog/tombstone_table.h"

typedef struct Respelling
{
	Oid type;                   /* that has been altered */
	const AlterEnumStmt *label; /* or NULL, if its attributes have */

	/* The column at hand. */
	const Target *target;
	const char *column;
	Oid column_type;
} Respelling;

static bool type_contains(Oid type, Oid wanted);

static bool
attributes_contain(Oid composite, Oid wanted)
{
	TupleDesc desc = lookup_rowtype_tupdesc_copy(composite, -1);

	for (int i = 0; i < desc->natts; i++)
		if (!TupleDescAttr(desc, i)->attisdropped &&
			type_contains(TupleDescAttr(desc, i)->atttypid, wanted))
			return true;
	return false;
}

static bool
type_contains(Oid type, Oid wanted)
{
	check_stack_depth();
	if ((type = getBaseType(type)) == wanted)
		return true;
	switch (get_typtype(type))
	{
		case TYPTYPE_COMPOSITE:
			return attributes_contain(type, wanted);
		case TYPTYPE_RANGE:
			return type_contains(get_range_subtype(type), wanted);
		case TYPTYPE_MULTIRANGE:
			return type_contains(get_multirange_range(type), wanted);
		default:
			return type_is_array(type) && type_contains(get_element_type(type), wanted);
	}
}

static char *respell(const Respelling *respelling, Oid type, char *text);

static char *
respell_array(const Respelling *respelling, Oid element_type, char *literal)
{
	ArrayType *array = DatumGetArrayTypeP(OidInputFunctionCall(F_ARRAY_IN, literal, TEXTOID, -1));
	Datum *elements;
	bool *nulls;
	int count;

	deconstruct_array(array, TEXTOID, -1, false, TYPALIGN_INT, &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
		if (!nulls[i])
			elements[i] = CStringGetTextDatum(
				respell(respelling, element_type, TextDatumGetCString(elements[i])));
	array = construct_md_array(elements, nulls, ARR_NDIM(array), ARR_DIMS(array), ARR_LBOUND(array),
							   TEXTOID, -1, false, TYPALIGN_INT);
	return OidOutputFunctionCall(F_ARRAY_OUT, PointerGetDatum(array));
}

static char *
respell(const Respelling *respelling, Oid type, char *text)
{
	const AlterEnumStmt *label = respelling->label;

	/* A label is there as it is, unless it has characters that a container escapes. */
	if (label != NULL && strstr(text, label->oldVal) == NULL && !strpbrk(label->oldVal, "\"\\"))
		return text;
	type = getBaseType(type);
	if (label != NULL && type == respelling->type)
		return strcmp(text, label->oldVal) == 0 ? label->newVal : text;
	if (type_is_array(type))
		return respell_array(respelling, get_element_type(type), text);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot alter type %s while values of column \"%s\" wait aside for table \"%s\"",
				   format_type_be(respelling->type), respelling->column,
				   get_rel_name(respelling->target->relid)),
			errdetail("They are kept as text, which would no longer fit the type."),
			errhint("Let their rows come in first, or give up their keys with lww.forget."));
}

static char *
respell_value(char *text, void *arg)
{
	const Respelling *respelling = arg;

	return text != NULL ? respell(respelling, respelling->column_type, text) : NULL;
}

/* The statement locks no table, so we wait for the batches that still use the old spelling. */
static void
respell_column(Respelling *respelling)
{
	const Target *target = respelling->target;
	const AlterEnumStmt *label = respelling->label;
	RoleSwitch outer;

	if (!tombstone_table_exists(target))
		return;
	LockRelationOid(target->tombstones, ShareRowExclusiveLock);
	outer = owner_enter(target->tombstones);
	guc_pin_conversion();
	stored_texts_rewrite(target, respelling->column, respell_value, respelling);
	stored_texts_rewrite_parked(target, respelling->column, respell_value, respelling);
	owner_leave(outer);
	if (label != NULL && getBaseType(respelling->column_type) == respelling->type)
		catalog_query("UPDATE lww.queue SET key = key || jsonb_build_object($2, $4)"
					  " WHERE key ->> $2 = $3 AND sink_id IN (" PAST_AND_PRESENT_SINKS ")",
					  arg_int4(target->id), arg_text(respelling->column), arg_text(label->oldVal),
					  arg_text(label->newVal));
}

static void
respell_columns(Oid type, const AlterEnumStmt *label)
{
	QueryRows rows = catalog_query(
		"SELECT id AS target_id, t.*, attname::text, atttypid FROM lww.target t JOIN pg_attribute ON attrelid = relation"
		" WHERE atttypid >= $1 ORDER BY id, attnum",
		arg_datum(OIDOID, FirstNormalObjectId));

	for (uint64 row = 0; row < rows.count; row++)
	{
		Target target = target_from_row(rows, row);
		Respelling respelling = {type, label, &target, rows_text(rows, row, "attname"),
								 rows_oid(rows, row, "atttypid")};

		if (type_contains(respelling.column_type, type))
			respell_column(&respelling);
	}
}

void
ddl_follow_spellings(Node *statement)
{
	const AlterEnumStmt *label = (AlterEnumStmt *) statement;
	const AlterTableStmt *alter = (AlterTableStmt *) statement;

	if (IsA(statement, AlterEnumStmt) && label->oldVal != NULL)
		respell_columns(typenameTypeId(NULL, makeTypeNameFromNameList(label->typeName)), label);
	else if (IsA(statement, AlterTableStmt) && alter->objtype == OBJECT_TYPE)
		respell_columns(get_rel_type_id(RangeVarGetRelid(alter->relation, NoLock, false)), NULL);
}
