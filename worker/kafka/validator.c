/*
 * validator.c
 *		The validator of the wrapper lww_kafka, which checks options as they are given.
 *
 * It sees the options of a server or of a user mapping, never both, and the two are changed by
 * separate statements.  So whether they fit together is checked when they are used, in security.c
 * and in registry.c.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_user_mapping.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "utils/acl.h"

#include "catalog/server.h"
#include "kafka/allowed_options.h"
#include "kafka/log_filter.h"
#include "kafka/oauth.h"
#include "kafka/options.h"
#include "registry/registry.h"

PG_FUNCTION_INFO_V1(lww_validate_options);

static void
check_value(const char *name, const char *value)
{
	if ((option_flags(name) & NAMES_FILE) &&
		!has_privs_of_role(GetUserId(), ROLE_PG_READ_SERVER_FILES))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("only a role with the privileges of pg_read_server_files may set option \"%s\"",
				   name),
			errhint("Give the file's content in the matching \".pem\" option."));
	if (strncmp(name, "sasl.mechanism", strlen("sasl.mechanism")) == 0 &&
		strcmp(value, "PLAIN") != 0 && strcmp(value, "SCRAM-SHA-256") != 0 &&
		strcmp(value, "SCRAM-SHA-512") != 0 && strcmp(value, "OAUTHBEARER") != 0)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
				errmsg("SASL mechanism \"%s\" is not supported", value),
				errhint("It can be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER."));

	if (option_flags(name) & FOR_REGISTRY)
		registry_check_option(name, value);
	else if (option_flags(name) & FOR_OAUTH)
		oauth_check_option(name, value);
	else
		options_check_property(name, value);
}

Datum
lww_validate_options(PG_FUNCTION_ARGS)
{
	List *given = untransformRelOptions(PG_GETARG_DATUM(0));
	Oid catalog = PG_GETARG_OID(1);
	int place = catalog == ForeignServerRelationId ? ON_SERVER
				: catalog == UserMappingRelationId ? ON_MAPPING
												   : 0;
	const char *brokers = server_option(given, "bootstrap.servers");
	ListCell *cell;

	/* The statement may be the one that has loaded this library, too late for the hook. */
	log_filter_hide_statement();

	foreach (cell, given)
	{
		DefElem *option = lfirst(cell);

		option_check_place(option->defname, place);
		check_value(option->defname, defGetString(option));
	}
	if (place == ON_SERVER &&
		(brokers != NULL ? brokers[0] == '\0'
						 : server_option(given, REGISTRY_OPTION("url")) == NULL))
		ereport(ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
				errmsg("option \"bootstrap.servers\" is required"),
				errhint("Add OPTIONS (\"bootstrap.servers\" 'host:9092')."));
	if (server_option(given, "sasl.mechanism") != NULL &&
		server_option(given, "sasl.mechanisms") != NULL)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("\"sasl.mechanism\" and \"sasl.mechanisms\" are the same option"),
				errhint("Give only one of them."));
	PG_RETURN_VOID();
}
