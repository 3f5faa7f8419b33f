/*
 * launcher.h
 *		The process that keeps a worker in each slot.
 */
#ifndef LWW_LAUNCHER_H
#define LWW_LAUNCHER_H

extern void launcher_register(void);

/* The entry points of the launcher, and of the process that it sends to each database. */
extern PGDLLEXPORT void lww_launcher_main(Datum arg);
extern PGDLLEXPORT void lww_discovery_main(Datum database);

#endif
