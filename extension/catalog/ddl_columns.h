/*
 * ddl_columns.h
 *		Follows the columns of a target as they are renamed, dropped and added.
 */
#ifndef LWW_DDL_COLUMNS_H
#define LWW_DDL_COLUMNS_H

#include "nodes/nodes.h"

#include "catalog/target.h"

/* After any statement that has altered the table. */
extern void ddl_follow_columns(const Target *target, Node *statement);

#endif
