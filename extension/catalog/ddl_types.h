/*
 * ddl_types.h
 *		Converts what a table remembers, when a key or version column gets another type.
 */
#ifndef LWW_DDL_TYPES_H
#define LWW_DDL_TYPES_H

#include "catalog/target.h"

/* After the AlterTableCmds have been carried out.  Raises if they cannot be followed. */
extern void ddl_follow_types(const Target *target, List *commands);

#endif
