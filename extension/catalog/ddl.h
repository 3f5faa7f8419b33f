/*
 * ddl.h
 *		What the event triggers that follow users' DDL have in common.
 */
#ifndef LWW_DDL_H
#define LWW_DDL_H

#include "fmgr.h"

/*
 * Can the statement be followed?  Not while the catalog waits for its update.  It is then refused
 * if the query finds a target that it concerns, since that target's entry would be left wrong.
 */
extern bool ddl_can_follow(FunctionCallInfo fcinfo, const char *concerned_targets);

#endif
