/*
 * version.h
 *		Is the catalog of the version that this library was written for?
 *
 * A package upgrade replaces the library at once, but each database keeps its old catalog until
 * ALTER EXTENSION UPDATE.  Meanwhile no sink may run.  Every query of the catalog and every look
 * at a function's arguments makes the check, so a new entry point needs none of its own.
 */
#ifndef LWW_VERSION_H
#define LWW_VERSION_H

extern bool version_is_current(void);

/* Raises an error, which names the statement to run, unless the version is current. */
extern void version_check(void);

/* The same words for lww.status, or NULL if the version is current. */
extern char *version_problem(void);

/* Is this session in one of the extension's scripts?  The catalog is then of no version at all. */
extern bool version_script_is_running(void);

#endif
