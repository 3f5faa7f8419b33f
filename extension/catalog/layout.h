/*
 * layout.h
 *		A target table as the mapping, the rule and the store see it.
 *
 * The catalog stores names.  A Layout resolves them against the table as it is now, and holds
 * for as long as the table is locked.  Rows are arrays in attribute order, and a "column" is
 * an index into them.
 */
#ifndef LWW_LAYOUT_H
#define LWW_LAYOUT_H

#include "fmgr.h"
#include "nodes/primnodes.h"
#include "utils/sortsupport.h"

#include "catalog/sink.h"
#include "catalog/sql_text.h"

#define PLACE_COLUMN "_place"

/* A key or version column, with the order by which it compares. */
typedef struct SortColumn
{
	int column;
	Oid type; /* with domains left out */
	int32 typmod;
	Oid collation;
	SortSupportData order;
	FmgrInfo *hash; /* a key's, if there is one that agrees with the order */
} SortColumn;

typedef enum ColumnRole
{
	/* Mapped from records. */
	ROLE_KEY = 1,
	ROLE_VERSION,
	ROLE_CONTENT,

	ROLE_SHARED, /* excluded, but another sink of the table maps it */
	ROLE_PLACE,
	ROLE_SOFT_DELETE,
	ROLE_LOCAL, /* excluded, or an identity that is GENERATED ALWAYS */
	ROLE_NONE,  /* dropped or generated */
} ColumnRole;

typedef struct Column
{
	ColumnRole role;
	bool is_required; /* it or its domain is NOT NULL, and no trigger can fill it */
	bool has_domain;
	bool is_late; /* it came after some rows, so it has had no write unless one is kept aside */
	bool is_of_delivery; /* it is read from a record's place or time, which differ in a repeat */

	/* If valid, rows that earlier transactions wrote have it as it was mapped before some change.
	 */
	TransactionId mapped_since;

	/*
	 * What a row holds where the record has nothing.  An immutable default is a constant.  Any
	 * other is an expression, whose value is then kept for as long as records have nothing.
	 */
	NullableDatum constant;
	Expr *fill;
} Column;

typedef struct Layout
{
	Oid relid;
	Oid key_index; /* a log may have no key, and has no version and no tombstones */
	Oid tombstones;
	Oid tombstones_index;
	TupleDesc desc;
	int ncolumns;
	Column *columns;
	int nkeys;
	SortColumn *keys;
	int nversions;
	SortColumn *versions;
	int nmapped;
	int *mapped;     /* in bytewise order of their names */
	int soft_delete; /* the column that flags a deleted row, or -1 */

	/* These are the same for all sinks of the table. */
	int ntracked;
	int *tracked;    /* the columns that any of them maps, in the same order */
	bool has_shared; /* one maps a column that another excludes */
	bool has_late;

	int place; /* the column PLACE_COLUMN, or -1 */
	bool tombstones_have_place;
	bool version_is_offset;
	bool has_rewriting_triggers; /* BEFORE ones, for each row */
} Layout;

#define column_is_mapped(layout, column) ((layout)->columns[column].role <= ROLE_CONTENT)
#define column_is_tracked(layout, column) ((layout)->columns[column].role <= ROLE_SHARED)
#define column_is_written(layout, column) ((layout)->columns[column].role <= ROLE_SOFT_DELETE)

/* Raises, with a hint, if that kind of table cannot be a target. */
extern void layout_check_table(Relation table);

/* "setting" is the argument of create_sink that gave the name. */
extern int layout_find_column(const Layout *layout, const char *name, const char *setting);

#define layout_attribute(layout, column) TupleDescAttr((layout)->desc, column)
#define layout_name(layout, column) NameStr(layout_attribute(layout, column)->attname)

/* The columns of a tombstone table that follow the key and the version. */
typedef enum TombstoneColumn
{
	TOMBSTONE_DELETED_AT,
	TOMBSTONE_PARTIAL,
	TOMBSTONE_MOVED,
	TOMBSTONE_EXTRA_COLUMNS,
	TOMBSTONE_PLACE = TOMBSTONE_EXTRA_COLUMNS /* only once the target has had PLACE_COLUMN */
} TombstoneColumn;

/* The key columns and then the version columns, which is their order in a tombstone. */
static inline const SortColumn *
layout_sort_column(const Layout *layout, int index)
{
	return index < layout->nkeys ? &layout->keys[index] : &layout->versions[index - layout->nkeys];
}

/* Its type as a tombstone table has it, in SQL. */
extern char *sort_column_type_sql(const SortColumn *column);

#endif
