/*
 * role.c
 *		Acting as another role, or under fixed settings, for a while.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/syscache.h"

#include "catalog/role.h"
#include "compat.h"

static RoleSwitch
switch_user(Oid role, bool restricted)
{
	RoleSwitch outer;
	int context;

	GetUserIdAndSecContext(&outer.user, &outer.security_context);
	context = outer.security_context;
	if (role != outer.user)
		context |= SECURITY_LOCAL_USERID_CHANGE;
	if (restricted)
		context |= SECURITY_RESTRICTED_OPERATION;
	SetUserIdAndSecContext(role, context);
	outer.settings_level = NewGUCNestLevel();
	return outer;
}

RoleSwitch
owner_enter(Oid relid)
{
	RoleSwitch outer;

	LockRelationOid(relid, AccessShareLock);
	outer = switch_user(role_owner_of(relid), true);
	guc_pin("search_path", SAFE_SEARCH_PATH);
	return outer;
}

void
owner_leave(RoleSwitch outer)
{
	role_restore(outer);
}

void
owner_run(Oid relid, const char *statement)
{
	RoleSwitch outer = owner_enter(relid);

	SPI_connect();
	if (SPI_execute(statement, false, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", statement);
	SPI_finish();
	owner_leave(outer);
}

RoleSwitch
role_become(Oid role)
{
	return switch_user(role, !member_can_set_role(role, GetUserId()));
}

void
role_restore(RoleSwitch outer)
{
	guc_restore(outer.settings_level);
	SetUserIdAndSecContext(outer.user, outer.security_context);
}

Oid
role_owner_of(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	Oid owner;

	if (!HeapTupleIsValid(tuple))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", relid));
	owner = ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	ReleaseSysCache(tuple);
	return owner;
}

void
guc_pin(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

int
guc_pin_conversion(void)
{
	static const char *const pinned[][2] = {
		{"TimeZone", "UTC"},           {"DateStyle", "ISO, MDY"},
		{"IntervalStyle", "postgres"}, {"search_path", SAFE_SEARCH_PATH},
		{"lc_monetary", "C"},          {"array_nulls", "on"},
		{"xmloption", "content"},      {"extra_float_digits", "1"},
		{"bytea_output", "hex"},
	};
	int level = NewGUCNestLevel();

	for (size_t i = 0; i < lengthof(pinned); i++)
		if (strcmp(GetConfigOption(pinned[i][0], false, false), pinned[i][1]) != 0)
			guc_pin(pinned[i][0], pinned[i][1]);
	return level;
}

/* Restores settings as an abort would, so that a plain SET in a user's code is undone too. */
void
guc_restore(int level)
{
	AtEOXact_GUC(false, level);
}
