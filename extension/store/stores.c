/*
 * stores.c
 *		The list of stores.
 */
#include "postgres.h"

#include "store/direct.h"
#include "store/partitioned.h"
#include "store/statements.h"
#include "store/stores.h"

/* The first that can serve a table is chosen.  The last can serve any, and is not asked. */
static const StoreKind *const kinds[] = {&direct_store, &partitioned_store, &statement_store};

StorePlan *
store_choose(Relation table, const Layout *layout, StoreUse use)
{
	StorePlan *plan = palloc(sizeof(StorePlan));
	const StoreKind *const *kind = kinds;
	const StoreKind *const *last = &kinds[lengthof(kinds) - 1];

	while (kind < last && !(*kind)->can_serve(table, layout, use))
		kind++;
	*plan = (StorePlan){*kind, layout, use, (*kind)->prepare ? (*kind)->prepare(layout) : NULL};
	return plan;
}
