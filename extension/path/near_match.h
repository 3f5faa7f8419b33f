/*
 * near_match.h
 *		Finds what a mistyped path was meant to read.
 */
#ifndef LWW_NEAR_MATCH_H
#define LWW_NEAR_MATCH_H

#include "decode/field.h"

/* A member of the present record, whose name is nearly a part of a path. */
typedef struct NearMatch
{
	const Value *member; /* NULL if there is none */
	Field *parent;       /* of the member */
	bool is_last_part;
} NearMatch;

/* For a field that is absent.  The first looks only among the members that nothing reads. */
extern NearMatch near_match_find(Field *field);
extern NearMatch near_match_find_any(Field *field);

#define near_match_path(match) field_member_path((match).parent, (match).member)

#endif
