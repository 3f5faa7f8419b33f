/*
 * version.c
 *		Compares the extension's version in this database with the library's.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_extension.h"
#include "commands/extension.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "catalog/version.h"

/* This must be the control file's default_version. */
#define LIBRARY_VERSION "0.2"

static bool known_to_be_current;

/* NULL if this database does not have the extension. */
static char *
installed_version(void)
{
	Relation extensions = table_open(ExtensionRelationId, AccessShareLock);
	char *version = NULL;
	ScanKeyData name;
	SysScanDesc scan;
	HeapTuple tuple;
	bool isnull;

	ScanKeyInit(&name, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("lww_sink"));
	scan = systable_beginscan(extensions, ExtensionNameIndexId, true, NULL, 1, &name);
	tuple = systable_getnext(scan);
	if (HeapTupleIsValid(tuple))
		version = TextDatumGetCString(heap_getattr(tuple, Anum_pg_extension_extversion,
												   RelationGetDescr(extensions), &isnull));
	systable_endscan(scan);
	table_close(extensions, AccessShareLock);
	return version;
}

/*
 * Not every server announces changes to pg_extension.  But whatever changes our version also
 * replaces or drops our functions, and so does the rollback of that.
 */
static void
on_function_change(Datum arg, int cache, uint32 hash)
{
	known_to_be_current = false;
}

bool
version_is_current(void)
{
	static bool is_watching;
	char *version;

	if (known_to_be_current)
		return true;
	if (!is_watching)
		CacheRegisterSyscacheCallback(PROCOID, on_function_change, 0);
	is_watching = true;
	version = installed_version();
	known_to_be_current = version != NULL && strcmp(version, LIBRARY_VERSION) == 0;
	return known_to_be_current;
}

char *
version_problem(void)
{
	char *version;

	if (version_is_current())
		return NULL;
	version = installed_version();
	if (version == NULL)
		return pstrdup("this database does not have the extension lww_sink");
	return psprintf(
		"this database has lww_sink %s, but the library is %s: run ALTER EXTENSION lww_sink UPDATE",
		version, LIBRARY_VERSION);
}

/* The SQLSTATE is of the class that a restart gives, so that a relay waits and tries again. */
void
version_check(void)
{
	char *problem = version_problem();

	if (problem != NULL)
		ereport(ERROR, errcode(ERRCODE_OPERATOR_INTERVENTION), errmsg("%s", problem));
}

bool
version_script_is_running(void)
{
	return creating_extension && CurrentExtensionObject == get_extension_oid("lww_sink", true);
}
