/*
 * delete_flag.c
 *		Knows the fields by which producers say that a record is a delete.
 *
 * Nothing is ever deleted by these lists.  They only keep such a record from becoming a live row.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "decode/field.h"
#include "map/delete_flag.h"

/* What a value may be saying. */
#define SAYS_TRUE (1 << 0)
#define SAYS_ONE (1 << 1)
#define SAYS_D (1 << 2)
#define SAYS_DELETE (1 << 3)
#define SAYS_TIME (1 << 4)

#define FLAG (SAYS_TRUE | SAYS_ONE)
#define OPERATION (SAYS_D | SAYS_DELETE)

/* The names are folded, so "deleted" stands for __deleted too. */
static const struct
{
	const char *name;
	int says;
} flags[] = {
	{"deleted", FLAG | SAYS_TIME},
	{"isdeleted", FLAG},
	{"delete", FLAG},
	{"isdelete", FLAG},
	{"deleteflag", FLAG},
	{"deletedflag", FLAG},
	{"delflag", FLAG},
	{"softdeleted", FLAG},
	{"tombstone", FLAG},
	{"istombstone", FLAG},
	{"isremoved", FLAG},
	{"removed", SAYS_TRUE}, /* a number is a count */
	{"deletedat", SAYS_TIME},
	{"deletedon", SAYS_TIME},
	{"deleteddate", SAYS_TIME},
	{"deletedtime", SAYS_TIME},
	{"deletetime", SAYS_TIME},
	{"deletiontimestamp", SAYS_TIME},
	{"op", OPERATION},
	{"optype", OPERATION},
	{"operation", OPERATION},
	{"operationtype", OPERATION},
	{"changetype", OPERATION},
	{"action", SAYS_DELETE},
	{"event", SAYS_DELETE},
	{"eventname", SAYS_DELETE},
	{"eventtype", SAYS_DELETE},
	{"type", SAYS_DELETE},
};

static bool
is_word(const Value *value, const char *word)
{
	return value->len == strlen(word) && pg_strncasecmp(value->text, word, value->len) == 0;
}

/* The years 1 and 1970 are what some languages write for no time. */
static int
what_it_says(const Value *value)
{
	bool flag;

	if (value_is_null(value) || value_is_container(value) || value->len == 0)
		return 0;
	if (value->len >= strlen("2000-01-01"))
		return (value->text[0] == '1' || value->text[0] == '2') &&
					   strncmp(value->text, "1970-01-01", 10) != 0
				   ? SAYS_TIME
				   : 0;
	if (is_word(value, "d"))
		return SAYS_D;
	if (is_word(value, "delete") || is_word(value, "deleted") || is_word(value, "remove") ||
		is_word(value, "removed"))
		return SAYS_DELETE;
	if (strlen(value->text) == value->len && parse_bool_with_len(value->text, value->len, &flag) &&
		flag)
		return value->text[0] == '1' ? SAYS_ONE : SAYS_TRUE;
	return 0;
}

static int
what_it_can_say(Bytes name)
{
	char buffer[MAX_FOLDED_NAME];
	Bytes folded = field_fold(name, buffer);

	for (size_t i = 0; folded.len > 0 && i < lengthof(flags); i++)
		if (flags[i].name[0] == folded.data[0] && bytes_equal_text(folded, flags[i].name))
			return flags[i].says;
	return 0;
}

bool
is_delete_flag_name(Bytes name)
{
	return what_it_can_say(name) != 0;
}

const char *
delete_flag_test(const Value *member)
{
	int says = what_it_says(member);

	if (says == 0 || (says & what_it_can_say((Bytes){member->name, member->name_len})) == 0)
		return NULL;
	if (says & OPERATION)
		return psprintf(" = '%s'", member->text);
	return says == SAYS_TIME ? " IS NOT NULL" : "";
}
