/*
 * sample.h
 *		Tries a sink's mapping on records, and writes nothing.
 */
#ifndef LWW_SAMPLE_H
#define LWW_SAMPLE_H

#include "pipeline/pipeline.h"

/* Maps the records.  Sets *ignored to the names of their fields that no column takes. */
extern BatchItem *sample_map(SinkPlan *plan, const Record *records, int count, List **ignored);

/* Why the table would refuse the edit, as far as that shows without writing it; or NULL. */
extern char *sample_find_missing_value(const Layout *layout, const Edit *edit);

/*
 * Warns of what the sink could not apply, among a few records of its topics.  It is silent if the
 * brokers do not answer at once, or anything else goes wrong: the worker will say what.
 */
extern void sample_warn(const Sink *sink);

#endif
