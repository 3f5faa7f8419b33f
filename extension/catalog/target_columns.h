/*
 * target_columns.h
 *		What the sinks of one table remember about its columns, in lww.target_column.
 *
 * A row's version stands for all of its columns, unless something else is kept aside for its key.
 * That cannot hold for a column which came after the row, so such a column is remembered as late.
 */
#ifndef LWW_TARGET_COLUMNS_H
#define LWW_TARGET_COLUMNS_H

#include "catalog/target.h"

/* Lists of names. */
typedef struct TargetColumns
{
	List *shared; /* written by one sink and left out by another, now or in the past */
	List *late;
} TargetColumns;

extern TargetColumns target_columns_load(const Target *target);

/*
 * These go before and after a change to the table's columns or to its sinks.  "takes_patches" says
 * that records of its mode may leave any column alone.
 */
extern void target_columns_before_change(const Target *target);
extern void target_columns_after_change(const Target *target, bool takes_patches);

/* A shared column outlasts the sink that writes it, until this makes it the user's own. */
extern void target_columns_forget_unwritten(const Target *target);

/* The new name is NULL if the column has been dropped. */
extern void target_columns_rename(const Target *target, const char *name, const char *new_name);

/* Would a later sink misread the table's rows without what is remembered? */
extern bool target_columns_matter(const Target *target);

extern void target_columns_inherit(const Target *heir, const Target *old);
extern void target_columns_remove(const Target *target);

/* Do records usually leave the column to its default?  Null if none has told yet. */
extern NullableDatum target_column_is_omitted(const Target *target, const char *name);

/* The first to say so decides, for good.  Returns what has been decided. */
extern bool target_column_propose_omitted(const Target *target, const char *name, bool is_omitted);

#endif
