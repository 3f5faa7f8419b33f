/*
 * cascade.h
 *		Finds the rows that foreign keys are about to delete or change, because of a sink's write.
 *
 * What such an action does has no version, and no later record undoes it.  So each row that it will
 * take is first handed to its table's keeper.  The caller then makes its write, in the same
 * subtransaction.
 */
#ifndef LWW_CASCADE_H
#define LWW_CASCADE_H

#include "executor/tuptable.h"

#include "catalog/foreign_keys.h"
#include "map/row.h"

typedef struct RowKeeper RowKeeper;

struct RowKeeper
{
	/*
	 * Keeps the row, which is locked, or raises if it cannot.  "changed" names the columns that the
	 * key's action will set, and is NIL if that will delete the row.
	 */
	void (*keep)(RowKeeper *keeper, TupleTableSlot *row, const ForeignKey *by, List *changed);
};

/* Returns the keeper of the rows that this table itself stores, or NULL if nobody misses them. */
typedef RowKeeper *(*KeeperFinder)(Oid relid);

typedef struct CascadePlan CascadePlan;
typedef struct Cascade Cascade;

/* NULL if no foreign key acts on writes to the table. */
extern CascadePlan *cascade_compile(Relation table, const Layout *layout, KeeperFinder find_keeper);

/* It lives within one subtransaction.  For a NULL plan it is NULL, and the rest then do nothing. */
extern Cascade *cascade_open(const CascadePlan *plan);
extern void cascade_close(Cascade *cascade);

/* The current user is the table's owner. */
extern void cascade_before_delete(Cascade *cascade, const Row *key);
extern void cascade_before_update(Cascade *cascade, const Row *old, const Row *new);
extern void cascade_before_delete_through(Cascade *cascade, const Row *version);

#endif
