/*
 * store.h
 *		A table, read and written one key at a time.
 *
 * Rows are arrays in the table's attribute order.  A store lives within one subtransaction,
 * whose abort cleans up after it.
 */
#ifndef LWW_STORE_H
#define LWW_STORE_H

#include "map/change.h"

typedef struct Store Store;

struct Store
{
	/*
	 * Looks up the key that "key" holds in its key columns.  What it puts in values and nulls
	 * is good until the next fetch.
	 */
	bool (*fetch)(Store *store, const Datum *key, Datum *values, bool *nulls);

	void (*insert)(Store *store, const Datum *values, const bool *nulls);

	/* These act on the row last fetched.  They fail if someone else has changed it since. */
	bool (*update)(Store *store, const Datum *values, const bool *nulls);
	bool (*delete)(Store *store);

	/* Raises if the table would refuse the row.  Only a store that can take runs has this. */
	void (*check)(Store *store, const Datum *values, const bool *nulls);

	/* Until this is called, fetch may not see our own writes, nor what others have committed. */
	void (*refresh)(Store *store);

	void (*close)(Store *store);

	bool suppressed; /* a trigger turned the last insert or update into nothing */
};

/*
 * store_direct.c: index probes and table access method calls.  It fires no triggers and knows
 * no policies, so it serves only a table where nothing can tell.  It checks no partition bounds.
 */
extern bool store_direct_can_serve(Relation table, Oid key_index, SinkMode mode);

/*
 * Without an index it cannot fetch.  With "index_order", rows reach the indexes only at the close,
 * sorted by that column.  So a log keeps its order in the heap, and still visits each index page
 * once.
 */
extern Store *store_direct_open(Oid relid, Oid key_index, const SortColumn *index_order);

/*
 * store_routed.c: a direct store for each partition.  It raises for any key that has no
 * partition, even to fetch it, so a change that fails here must be tried by a statement.
 */
extern bool store_routed_can_serve(Relation table, const Layout *layout);
extern Store *store_routed_open(const Layout *layout);

/* store_sql.c: prepared statements, for every other table. */
typedef struct Statements Statements;

extern Statements *store_sql_prepare(const Layout *layout);
extern Store *store_sql_open(const Statements *statements);

/* Visits the mapped columns of each row that the active snapshot sees, in any kind of table. */
extern void store_sql_scan(const Layout *layout, void (*visit)(const Change *row, void *arg),
						   void *arg);

/* Deletes the rows at or below the version, and those without one.  Returns how many. */
extern uint64 store_sql_delete_through(const Layout *layout, const Change *version);

#endif
