/*
 * server.h
 *		Reads the options of an lww_kafka server and a role's mapping, and refuses bad ones.
 */
#ifndef LWW_SERVER_H
#define LWW_SERVER_H

#include "nodes/pg_list.h"

#include "compat.h"

/* Returns DefElems, including the secrets.  Raises unless the role may use the server. */
extern List *server_options(const char *name, Oid role);

/* Returns NULL if the option is not set. */
extern const char *server_option(List *options, const char *name);

/* Is the option set, to more than an empty string? */
extern bool server_has_option(List *options, const char *name);

/* Has the user chosen to do without TLS, by setting "security.protocol" to say so? */
extern bool server_allows_plaintext(List *options);

/* Raises for a malformed value, without repeating it, since it may be a secret. */
pg_noreturn extern void server_refuse_value(const char *option, const char *hint);

/* Raises for a TLS or sign-in option that would have no effect.  "reason" follows "because". */
pg_noreturn extern void server_refuse_unused(const char *server, const char *option,
											 const char *reason, const char *hint);

/* Raises if both options are given.  It is for two of which only one can take effect. */
extern void server_refuse_both(const char *server, List *options, const char *a, const char *b);

/* A secret would cross the network to an http:// URL.  Raises unless plaintext is allowed. */
extern void server_check_secret_in_clear(const char *server, List *options,
										 const char *secret_option, const char *url_option);

/* The items of a list, split at each of these characters.  Empty ones are left out. */
extern List *server_split_value(const char *value, const char *separators);

#endif
