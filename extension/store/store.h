/*
 * store.h
 *		Reads and writes the rows of a batch of keys.  A store knows no modes.
 *
 * A store is opened for all the keys of a batch at once, and may hold its writes back until it is
 * refreshed or closed.  So one whose every visit to the table is costly can read the batch in one
 * go, and write it in another.  It lives within one subtransaction, whose abort cleans up after it.
 *
 * Each kind of store has a file that fills in a StoreKind, and a line in stores.c.  No other code
 * asks which kind it has.
 */
#ifndef LWW_STORE_H
#define LWW_STORE_H

#include "map/row.h"

/* In the order in which they will mostly be sought.  A key may be there several times. */
typedef struct Keys
{
	const Row *const *rows;
	int count;
} Keys;

typedef struct Store Store;

/* Of a Row, a store uses only "values" and "nulls", and sets "written_by". */
struct Store
{
	/* Turns to the rows of one of its keys, given by its index in the Keys. */
	void (*seek)(Store *store, int key);

	/* Reads that key's next row, if there is one.  The values are good until the next call. */
	bool (*next_row)(Store *store, Row *row);

	/* The row has the key that was last sought, unless the store is used for inserts only. */
	void (*insert)(Store *store, const Row *row);

	/* These act on the row last read.  They fail if someone else has changed it since. */
	bool (*update)(Store *store, const Row *row);
	bool (*delete)(Store *store);

	/* Raises if the table would refuse the row, and writes nothing.  Only if it is unobserved. */
	void (*check)(Store *store, const Row *row);

	/* Until this is called, a seek may not see our own writes, nor what others have committed. */
	void (*refresh)(Store *store);

	void (*close)(Store *store);

	bool suppressed; /* a trigger turned the last insert or update into nothing */
};

/* How a rule will use the table. */
typedef enum StoreUse
{
	STORE_USE_ANY,
	STORE_USE_INSERTS_ONLY, /* in the order in which they came, and with none left out */
} StoreUse;

typedef struct StorePlan StorePlan;

typedef struct StoreKind
{
	/* The last store in the list serves any table, and has none. */
	bool (*can_serve)(Relation table, const Layout *layout, StoreUse use);

	/* If set, makes what it keeps from batch to batch, in the current memory context. */
	void *(*prepare)(const Layout *layout);

	Store *(*open)(const StorePlan *plan, Keys keys);

	/*
	 * Is there nothing, such as a trigger, that could observe the single writes to so many keys?
	 * Then edits may be reordered, and those of one key be folded into one write.  Such a store
	 * takes whole rows.  Any other fills in the defaults of the columns that are not mapped by
	 * itself.
	 */
	bool (*is_unobserved)(int nkeys);

	/* Whatever the batch, a row is refused for another's sake only by a unique index, and at once.
	 */
	bool conflicts_by_index;
} StoreKind;

/* How one table is written. */
struct StorePlan
{
	const StoreKind *kind;
	const Layout *layout;
	StoreUse use;
	void *prepared;
};

static inline Store *
store_open(const StorePlan *plan, Keys keys)
{
	return plan->kind->open(plan, keys);
}

static inline bool
store_is_unobserved(const StorePlan *plan, int nkeys)
{
	return plan->kind->is_unobserved(nkeys);
}

/* May a row be inserted without a seek, so that the key's index raises if it is there? */
static inline bool
store_can_skip_probes(const StorePlan *plan)
{
	return plan->kind->conflicts_by_index;
}

/* Is the key's index the only one that can refuse a row?  A store for inserts takes tables with
 * more. */
static inline bool
store_only_keys_conflict(const StorePlan *plan)
{
	return plan->kind->conflicts_by_index && plan->use == STORE_USE_ANY;
}

#endif
