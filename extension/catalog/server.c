/*
 * server.c
 *		Reads the options of an lww_kafka server and a role's mapping, and refuses bad ones.
 */
#include "postgres.h"

#include "catalog/pg_foreign_server.h"
#include "commands/defrem.h"
#include "foreign/foreign.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "catalog/query.h"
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

bool
server_has_option(List *options, const char *name)
{
	const char *value = server_option(options, name);

	return value != NULL && value[0] != '\0';
}

bool
server_allows_plaintext(List *options)
{
	const char *protocol = server_option(options, "security.protocol");

	return protocol != NULL && (pg_strcasecmp(protocol, "plaintext") == 0 ||
								pg_strcasecmp(protocol, "sasl_plaintext") == 0);
}

void
server_refuse_value(const char *option, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			errmsg("invalid value for option \"%s\"", option), errhint("%s", hint));
}

void
server_refuse_unused(const char *server, const char *option, const char *reason, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			errmsg("server \"%s\" cannot use option \"%s\", because %s", server, option, reason),
			errhint("%s", hint));
}

void
server_refuse_both(const char *server, List *options, const char *a, const char *b)
{
	if (server_has_option(options, a) && server_has_option(options, b))
		server_refuse_unused(server, b, psprintf("\"%s\" is given too", a), "Drop one of the two.");
}

void
server_check_secret_in_clear(const char *server, List *options, const char *secret_option,
							 const char *url_option)
{
	if (!server_allows_plaintext(options))
		ereport(
			ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			errmsg("server \"%s\" would send \"%s\" in clear, because \"%s\" has http://", server,
				   secret_option, url_option),
			errhint(
				"Give an https:// URL. Secrets go over http:// only to loopback, or if \"security.protocol\" is plaintext or sasl_plaintext."));
}

/*
 * SplitGUCList would refuse empty items and inner spaces, which stored options may have.  The
 * functions of SQL need a transaction, which a worker that renews a token is not in.
 */
List *
server_split_value(const char *value, const char *separators)
{
	List *items = NIL;
	char *rest = pstrdup(value);

	for (char *item; (item = strtok_r(rest, separators, &rest)) != NULL;)
		items = lappend(items, item);
	return items;
}
