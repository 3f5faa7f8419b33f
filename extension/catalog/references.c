/*
 * references.c
 *		The types by which the catalog names tables and roles.
 *
 * Like regclass and regrole they hold an OID and are dumped as a name.  But those raise at a name
 * that is missing, and a restore that lacks one table or role would then lose every sink.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "catalog/sql_text.h"

PG_FUNCTION_INFO_V1(lww_table_ref_in);
PG_FUNCTION_INFO_V1(lww_table_ref_out);
PG_FUNCTION_INFO_V1(lww_role_ref_in);
PG_FUNCTION_INFO_V1(lww_role_ref_out);

Datum
lww_table_ref_in(PG_FUNCTION_ARGS)
{
	char *name = PG_GETARG_CSTRING(0);
	Oid relid;

	if (name[0] == '\0')
		PG_RETURN_OID(InvalidOid);
	relid = RangeVarGetRelid(
		makeRangeVarFromNameList(textToQualifiedNameList(cstring_to_text(name))), NoLock, true);
	if (!OidIsValid(relid))
		ereport(WARNING, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("table %s does not exist, and a sink needs it", name),
				errhint("Drop the sink, or give it another target."));
	PG_RETURN_OID(relid);
}

Datum
lww_table_ref_out(PG_FUNCTION_ARGS)
{
	Oid relid = PG_GETARG_OID(0);

	PG_RETURN_CSTRING(get_rel_name(relid) != NULL ? table_to_sql(relid) : pstrdup(""));
}

/* A sink whose owner is missing passes to whoever restores it, as a table does. */
Datum
lww_role_ref_in(PG_FUNCTION_ARGS)
{
	char *name = PG_GETARG_CSTRING(0);
	Oid role = get_role_oid(name, true);

	if (OidIsValid(role))
		PG_RETURN_OID(role);
	ereport(WARNING, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("role \"%s\" does not exist, so its sink passes to the current user", name));
	PG_RETURN_OID(GetUserId());
}

/* A dropped role is written as no name, since its OID could be another role's on another server. */
Datum
lww_role_ref_out(PG_FUNCTION_ARGS)
{
	char *name = GetUserNameFromId(PG_GETARG_OID(0), true);

	PG_RETURN_CSTRING(name != NULL ? name : pstrdup(""));
}
