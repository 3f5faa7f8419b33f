/*
 * ddl_spellings.h
 *		Follows the changes to a type after which its values are spelled otherwise.
 */
#ifndef LWW_DDL_SPELLINGS_H
#define LWW_DDL_SPELLINGS_H

#include "nodes/nodes.h"

/* After an ALTER TYPE.  Raises if it cannot be followed. */
extern void ddl_follow_spellings(Node *statement);

#endif
