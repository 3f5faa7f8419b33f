/*
 * security.h
 *		Makes sure that every TLS and sign-in option for the brokers takes effect.
 */
#ifndef LWW_SECURITY_H
#define LWW_SECURITY_H

#include "nodes/pg_list.h"

/*
 * Takes the options of a server and its user mapping, and appends the protocol and the mechanism
 * that they call for, where those are not given.
 */
extern List *security_complete_options(List *options);

/* Raises if one of these completed options would be ignored, or a secret be sent in clear. */
extern void security_check_options(const char *server, List *options);

/* Do these completed options sign in with OAuth tokens? */
extern bool security_uses_oauth(List *options);

#endif
