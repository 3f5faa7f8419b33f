/*
 * role.h
 *		Acting as another role, or under fixed settings, for a while.
 *
 * An abort undoes both, so neither needs error handling.
 */
#ifndef LWW_ROLE_H
#define LWW_ROLE_H

#define SAFE_SEARCH_PATH "pg_catalog, pg_temp"

typedef struct RoleSwitch
{
	Oid user;
	int security_context;
	int settings_level;
} RoleSwitch;

/*
 * Whatever the extension does of its own accord to a user's table goes between these two calls.
 * Almost anything can run code that the table's owner has written: DDL checks constraints and
 * fires event triggers, and merely loading a partition key or an index calls the immutable
 * functions in it.
 *
 * In between, the current user is the table's owner, the search_path is safe, and the operation
 * is security-restricted, as in VACUUM: the code cannot change its role, nor leave anything
 * behind for the session to run.  The table is locked, so it keeps that owner.
 */
extern RoleSwitch owner_enter(Oid relid);
extern void owner_leave(RoleSwitch outer);

/* Runs a statement in that way.  The caller has checked that the current user may ask for it. */
extern void owner_run(Oid relid, const char *statement);

/*
 * This is for writing rows, whose triggers expect the session's search_path and may need a
 * temporary table.  It is restricted only if the role could not have become the current user
 * by itself, which is when its code would have something to gain.
 */
extern RoleSwitch role_become(Oid role);
extern void role_restore(RoleSwitch outer);

extern Oid role_owner_of(Oid relid);

/* Holds until owner_leave(), role_restore() or guc_restore(). */
extern void guc_pin(const char *name, const char *value);

/* Pins all that changes how a value is read from text or written as text. */
extern int guc_pin_conversion(void);
extern void guc_restore(int level);

#endif
