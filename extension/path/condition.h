/*
 * condition.h
 *		Conditions on a record, such as deleted_when.
 */
#ifndef LWW_CONDITION_H
#define LWW_CONDITION_H

#include "path/path.h"

typedef enum TestKind
{
	TEST_FLAG,
	TEST_IN, /* also = and <> */
	TEST_NULL,
	TEST_SAME, /* IS NOT DISTINCT FROM */
} TestKind;

typedef struct Test
{
	Field *field;
	TestKind kind;
	bool negated;
	List *literals;  /* of Values */
	List *spellings; /* of those, as they were written */
} Test;

typedef struct Condition
{
	const char *setting;
	List *tests; /* all of which must hold */
} Condition;

/* "setting" names the condition in errors. */
extern Condition *condition_parse(Paths *paths, const char *text, const char *setting);

/* Tests the record that the paths have begun.  Tests below the root "untested" count as met. */
extern bool condition_holds(const Condition *condition, const Field *untested);

/* One test of that record.  Raises if its field is of a kind that it cannot test. */
extern bool test_holds(const Test *test, const char *setting);

/* Would the test hold if its field had this value?  It never raises. */
extern bool test_accepts(const Test *test, const Value *value);

#endif
