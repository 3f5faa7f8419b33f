/*
 * server.h
 *		The options of an lww_kafka server, with those of a role's user mapping.
 */
#ifndef LWW_SERVER_H
#define LWW_SERVER_H

#include "nodes/pg_list.h"

/* A List of DefElems, secrets too.  Raises unless the role may use the server. */
extern List *server_options(const char *name, Oid role);

/* NULL if it is not set. */
extern const char *server_option(List *options, const char *name);

#endif
