/*
 * condition.h
 *		Conditions on a record, such as deleted_when.
 */
#ifndef LWW_CONDITION_H
#define LWW_CONDITION_H

#include "path/path.h"

typedef struct Condition Condition;

/* "setting" names the condition in errors. */
extern Condition *condition_parse(Paths *paths, const char *text, const char *setting);

/* Tests the record that the paths have begun.  Tests below the root "untested" count as met. */
extern bool condition_holds(const Condition *condition, const Field *untested);

#endif
