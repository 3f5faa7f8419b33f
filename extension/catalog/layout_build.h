/*
 * layout_build.h
 *		Resolves a sink's settings against its table.
 */
#ifndef LWW_LAYOUT_BUILD_H
#define LWW_LAYOUT_BUILD_H

#include "catalog/layout.h"

/*
 * Raises, with a hint, if the table cannot serve.  It evaluates defaults, so call it as the owner.
 */
extern Layout *layout_build(Relation table, const Sink *sink);

/* The same for a rule that puts a row together from several writes: with shared and late columns.
 */
extern Layout *layout_build_merged(Relation table, const Sink *sink);

#endif
