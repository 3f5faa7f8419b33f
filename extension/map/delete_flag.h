/*
 * delete_flag.h
 *		Knows the fields by which producers say that a record is a delete.
 */
#ifndef LWW_DELETE_FLAG_H
#define LWW_DELETE_FLAG_H

#include "decode/value.h"

/* Could a field of this name be one? */
extern bool is_delete_flag_name(Bytes name);

/* If the member says "delete": the test that would read it, to follow its path.  Else NULL. */
extern const char *delete_flag_test(const Value *member);

#endif
