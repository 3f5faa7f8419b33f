/*
 * waiting_keys.c
 *		For lww.buffered: the keys whose patches wait aside for the rest of their rows.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/snapmgr.h"

#include "catalog/tombstone_table.h"
#include "compat.h"
#include "map/row_json.h"
#include "pipeline/plan_cache.h"
#include "store/aside.h"

PG_FUNCTION_INFO_V1(lww_waiting_keys);

/* Only a row that is not in the table lists the write of its key: see rule/upsert/patch_aside.c. */
static bool
return_if_waiting(const Layout *layout, const Aside *aside, void *arg)
{
	ReturnSetInfo *result = arg;
	const char *name = layout_name(layout, layout->keys[0].column);

	if (aside->partial != NULL && JB_ROOT_IS_OBJECT(aside->partial) &&
		getKeyJsonValueFromContainer(&aside->partial->root, name, strlen(name), NULL) != NULL)
		tuplestore_putvalues(result->setResult, result->setDesc,
							 (Datum[]){key_to_jsonb(layout, aside->key)}, (bool[]){false});
	return true;
}

/* Another role's sink has none.  That is no error: a view may call us before it filters its rows.
 */
Datum
lww_waiting_keys(PG_FUNCTION_ARGS)
{
	Sink *sink = sink_by_id(PG_GETARG_INT32(0), NoLock);
	SinkPlan *plan;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (sink == NULL || !sink_is_callers(sink) ||
		!tombstone_table_has_waiting_patches(&sink->target))
		return (Datum) 0;
	plan = plan_open(sink, AccessShareLock);
	aside_scan(plan->layout, GetActiveSnapshot(), return_if_waiting, fcinfo->resultinfo);
	plan_close(plan);
	return (Datum) 0;
}
