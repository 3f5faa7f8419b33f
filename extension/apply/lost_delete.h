/*
 * lost_delete.h
 *		Notices a Debezium delete that compaction has replaced with the null that follows it.
 */
#ifndef LWW_LOST_DELETE_H
#define LWW_LOST_DELETE_H

#include "apply/batch.h"

/* After a batch: puts each such null at fault, so that it is parked instead of skipped. */
extern void lost_deletes_blame(SinkPlan *plan, const Record *records, Verdict *verdicts, int count,
							   int options, Counts *counts);

#endif
