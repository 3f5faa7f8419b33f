/*
 * text_version.h
 *		Keeps numbers in a text version from being put in the wrong order.
 */
#ifndef LWW_TEXT_VERSION_H
#define LWW_TEXT_VERSION_H

#include "catalog/layout.h"

/* From now on, comparing two such versions raises a data exception. */
extern void text_versions_guard(Layout *layout);

#endif
