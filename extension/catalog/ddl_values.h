/*
 * ddl_values.h
 *		Gives the values that wait aside the new type of their column.
 */
#ifndef LWW_DDL_VALUES_H
#define LWW_DDL_VALUES_H

#include "nodes/parsenodes.h"

#include "catalog/target.h"

/*
 * Before an ALTER COLUMN ... TYPE is carried out, since only then is the old type known.  The table
 * is locked for it.  Raises if it cannot be followed.
 */
extern void ddl_convert_values(const Target *target, const AlterTableCmd *command);

#endif
