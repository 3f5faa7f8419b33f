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
 * If the role could not have become the current user by itself, its code is kept from doing so
 * now, and from leaving anything behind in the session.
 */
extern RoleSwitch role_become(Oid role);
extern void role_restore(RoleSwitch outer);

extern Oid role_owner_of(Oid relid);

/* Holds until role_restore() or guc_restore(). */
extern void guc_pin(const char *name, const char *value);

/* Pins all that changes how a value is read from text or written as text. */
extern int guc_pin_conversion(void);
extern void guc_restore(int level);

#endif
