/*
 * server.c
 *		The options of an lww_kafka server, with those of a role's user mapping.
 */
#include "postgres.h"

#include "catalog/pg_foreign_server.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "catalog/server.h"
#include "compat.h"

static bool
has_mapping(Oid role, Oid server)
{
	return SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(role),
								 ObjectIdGetDatum(server));
}

List *
server_options(const char *name, Oid role)
{
	ForeignServer *server = GetForeignServerByName(name, true);

	if (server == NULL)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT), errmsg("server \"%s\" does not exist", name),
			errhint(
				"Run CREATE SERVER %s FOREIGN DATA WRAPPER lww_kafka OPTIONS (\"bootstrap.servers\" 'host:9092');",
				quote_identifier(name)));
	if (strcmp(GetForeignDataWrapper(server->fdwid)->fdwname, "lww_kafka") != 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("server \"%s\" is not an lww_kafka server", name));
	if (object_aclcheck(ForeignServerRelationId, server->serverid, role, ACL_USAGE) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for foreign server %s", name),
				errhint("Grant USAGE on it to role \"%s\".", GetUserNameFromId(role, false)));

	if (has_mapping(role, server->serverid) || has_mapping(InvalidOid, server->serverid))
		return list_concat(server->options, GetUserMapping(role, server->serverid)->options);
	return server->options;
}

const char *
server_option(List *options, const char *name)
{
	ListCell *cell;

	foreach (cell, options)
		if (strcmp(((DefElem *) lfirst(cell))->defname, name) == 0)
			return defGetString(lfirst(cell));
	return NULL;
}
