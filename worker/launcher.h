/*
 * launcher.h
 *		The process that keeps a worker in each slot.
 */
#ifndef LWW_LAUNCHER_H
#define LWW_LAUNCHER_H

extern void launcher_register(void);

/* The entry points of our three kinds of process. */
extern PGDLLEXPORT void lww_launcher_main(Datum arg);
extern PGDLLEXPORT void lww_scout_main(Datum database);
extern PGDLLEXPORT void lww_worker_main(Datum slot);

#endif
