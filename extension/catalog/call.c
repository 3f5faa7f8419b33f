/*
 * call.c
 *		Finds a function's arguments by name, so that C need not know their order.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "catalog/call.h"
#include "catalog/version.h"

Arg
call_argument(FunctionCallInfo fcinfo, const char *name)
{
	HeapTuple function;
	Oid *types;
	char **names;
	char *modes;

	/* Another version's function may have other arguments. */
	version_check();
	function = SearchSysCache1(PROCOID, ObjectIdGetDatum(fcinfo->flinfo->fn_oid));
	if (!HeapTupleIsValid(function))
		elog(ERROR, "cache lookup failed for function %u", fcinfo->flinfo->fn_oid);
	get_func_arg_info(function, &types, &names, &modes);
	ReleaseSysCache(function);
	for (int i = 0; i < PG_NARGS(); i++)
		if (strcmp(names[i], name) == 0)
			return (Arg){types[i], fcinfo->args[i]};
	elog(ERROR, "function has no argument \"%s\"", name);
}

Datum
call_required(FunctionCallInfo fcinfo, const char *name)
{
	NullableDatum datum = call_argument(fcinfo, name).datum;

	if (datum.isnull)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s must not be null", name));
	return datum.value;
}

char *
call_text(FunctionCallInfo fcinfo, const char *name)
{
	NullableDatum datum = call_argument(fcinfo, name).datum;

	return datum.isnull ? NULL : TextDatumGetCString(datum.value);
}

List *
call_strings(FunctionCallInfo fcinfo, const char *name, List *otherwise)
{
	NullableDatum array = call_argument(fcinfo, name).datum;

	return array.isnull ? otherwise : strings_from_array(array, name);
}
