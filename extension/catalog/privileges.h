/*
 * privileges.h
 *		Keeps the extension's tables and the tombstone tables private to their owners.
 */
#ifndef LWW_PRIVILEGES_H
#define LWW_PRIVILEGES_H

/*
 * Leaves a relation and its columns with PostgreSQL's built-in privileges: all for the owner, and
 * none for anyone else.  Returns whether it had others.
 */
extern bool privileges_reset(Oid relid);

#endif
