/*
 * advice.h
 *		Tells a sink's creator what in its table falls outside the promise.
 */
#ifndef LWW_ADVICE_H
#define LWW_ADVICE_H

#include "catalog/layout.h"

extern void advise_on_table(const Layout *layout);

#endif
