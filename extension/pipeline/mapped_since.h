/*
 * mapped_since.h
 *		Since when each column has been mapped as it is now.
 *
 * After a column is added, or its type, default or path is changed, a replayed record differs from
 * the row that it once gave.  That is no tie.  It is known by the row's xmin, which is older than
 * the column's present mapping.
 */
#ifndef LWW_MAPPED_SINCE_H
#define LWW_MAPPED_SINCE_H

#include "rule/plan.h"

/* For a new sink: the rows that its table has so far were not written by its mapping. */
extern void mapped_since_begin(const Sink *sink);

/*
 * Sets each column's mapped_since, and records the mappings that are new.  Returns false if any
 * began after this transaction did.  They may then be rolled back, and must be loaded again; and
 * rows must be written in a new subtransaction, whose id is later.
 */
extern bool mapped_since_load(const SinkPlan *plan);

#endif
