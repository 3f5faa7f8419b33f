/*
 * layout_build.h
 *		Resolves a sink's settings against its table.
 */
#ifndef LWW_LAYOUT_BUILD_H
#define LWW_LAYOUT_BUILD_H

#include "catalog/layout.h"

/*
 * Raises, with a hint, if the table cannot serve.  It evaluates defaults, so call it as the owner.
 * "merges_columns" says that the rule can put a row together from the writes of several sinks.
 */
extern Layout *layout_build(Relation table, const Sink *sink, bool merges_columns);

#endif
