/*
 * call.h
 *		The arguments of the function that is being called, by their names in SQL.
 */
#ifndef LWW_CALL_H
#define LWW_CALL_H

#include "fmgr.h"

#include "catalog/query.h"

extern Arg call_argument(FunctionCallInfo fcinfo, const char *name);
extern Datum call_required(FunctionCallInfo fcinfo, const char *name); /* raises if null */
extern char *call_text(FunctionCallInfo fcinfo, const char *name);     /* NULL if null */
extern List *call_strings(FunctionCallInfo fcinfo, const char *name, List *otherwise);

#endif
