/*
 * target_define.h
 *		Makes and removes a table's entry in lww.target, as sinks come to it and go.
 *
 * The entry outlasts the table's last sink for as long as the table remembers anything.
 */
#ifndef LWW_TARGET_DEFINE_H
#define LWW_TARGET_DEFINE_H

#include "catalog/sink.h"
#include "compat.h"

/* Raises unless the current user may give the table a sink. */
extern void target_check_owned(Oid relid);

/* Lets sinks go on writing, but keeps others from coming to the table or leaving it. */
extern void target_lock(Oid relid);

/* NULL if the table has no entry. */
extern Target *target_of_table(Oid relid);

/* The entry as it is now, which must exist. */
extern Target target_by_id(int32 id);

/*
 * Finds or makes the table's entry for a sink (0 for a new one).  Refuses a key or version that
 * does not fit its other sinks, or what it remembers.  Without key columns, the key is the primary
 * key.
 */
extern int32 target_attach(Oid relid, List *key_columns, List *version_columns, int32 sink_id);

/* Has it a sink besides this one, which may be 0? */
extern bool target_has_other_sinks(const Target *target, int32 sink_id);

/* Has it tombstones or anything else aside, a floor or a horizon? */
extern bool target_remembers_deletes(const Target *target);

/* Raises that the next sink cannot have the table.  "misfit" says which sink that is. */
pg_noreturn extern void target_refuse_heir(const Target *target, const char *misfit,
										   const char *detail);

/* After the sink has left its table: removes the entry, unless it is still of use. */
extern void target_release(const Sink *sink);

/* Removes the entry of a table that has no sink, with all that it remembers. */
extern void target_remove(const Target *target);

#endif
