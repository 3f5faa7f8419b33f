/*
 * near_match.c
 *		Finds what a mistyped path was meant to read.
 *
 * A slip is a letter that is left out, added or replaced, or two that are swapped.  Anything wider
 * would take created_by for created_at, and so every rare field for a mistake.
 */
#include "postgres.h"

#include "utils/varlena.h"

#include "path/near_match.h"

/* With replacing at twice the cost of adding, it is the distance of one slip. */
#define ONE_SLIP 2

/* In a shorter name a replaced letter makes another word, and so does a new first one below this.
 */
#define MIN_LEN_TO_REPLACE 4
#define MIN_LEN_TO_DIFFER_AT_START 6

static char *
digits_of(Bytes name)
{
	char *digits = palloc0(name.len + 1);

	for (int i = 0, count = 0; i < name.len; i++)
		if (isdigit((unsigned char) name.data[i]))
			digits[count++] = name.data[i];
	return digits;
}

static bool
are_swapped_at_start(Bytes a, Bytes b)
{
	return a.len == b.len && a.len > 2 && a.data[0] == b.data[1] && a.data[1] == b.data[0];
}

/* Is one the other with more at an end, as "country" is to "count"? */
static bool
is_extended(Bytes shorter, Bytes longer)
{
	return memcmp(shorter.data, longer.data, shorter.len) == 0 ||
		   memcmp(shorter.data, longer.data + longer.len - shorter.len, shorter.len) == 0;
}

/* Both names are folded.  The cheap tests come first, since most pairs are nothing alike. */
static bool
are_near(Bytes shorter, Bytes longer)
{
	int limit = shorter.len < MIN_LEN_TO_REPLACE ? 1 : ONE_SLIP;
	char *a;
	char *b;

	if (shorter.len == 0 || longer.len - shorter.len > limit || longer.len > MAX_FOLDED_NAME)
		return false;
	if (shorter.data[0] != longer.data[0] && !are_swapped_at_start(shorter, longer) &&
		(shorter.len < MIN_LEN_TO_DIFFER_AT_START ||
		 shorter.data[shorter.len - 1] != longer.data[longer.len - 1]))
		return false;
	if (longer.len - shorter.len > 1 && is_extended(shorter, longer))
		return false;

	/* line1 and line2 are two fields. */
	a = bytes_to_server(shorter);
	b = bytes_to_server(longer);
	return a != NULL && b != NULL && strcmp(digits_of(shorter), digits_of(longer)) == 0 &&
		   varstr_levenshtein_less_equal(a, strlen(a), b, strlen(b), 1, 1, ONE_SLIP, limit, true) <=
			   limit;
}

/* Its buffers are costly to set up, and most records have nothing to look through. */
static pg_noinline const Value *
find_near(const Field *absent, List *members)
{
	char buffers[2][MAX_FOLDED_NAME];
	Bytes wanted = field_fold(field_utf8_name(absent), buffers[0]);
	ListCell *cell;

	foreach (cell, members)
	{
		const Value *member = lfirst(cell);
		Bytes name = field_fold((Bytes){member->name, member->name_len}, buffers[1]);

		if (name.len < wanted.len ? are_near(name, wanted) : are_near(wanted, name))
			return member;
	}
	return NULL;
}

static inline NearMatch
find_among(Field *field, List *(*list_members)(Field *parent))
{
	Field *absent = field_first_absent(field);
	NearMatch match = {.parent = field_parent(absent), .is_last_part = absent == field};
	List *members = match.parent != NULL ? list_members(match.parent) : NIL;

	if (members != NIL)
		match.member = find_near(absent, members);
	return match;
}

NearMatch
near_match_find(Field *field)
{
	return find_among(field, field_unread);
}

NearMatch
near_match_find_any(Field *field)
{
	return find_among(field, field_members);
}
