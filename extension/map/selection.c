/*
 * selection.c
 *		Applies only_when and deleted_when, and notices where they leave a record in doubt.
 *
 * A field that is absent is not 'x', and nobody expects otherwise.  But in SQL it does not differ
 * from 'x' either, which is seldom what was meant.  So a record whose fate hangs on that is bad.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "map/selection.h"
#include "path/near_match.h"

Selection *
selection_compile(const Intake *intake, const Sink *sink, bool takes_patches)
{
	Selection *selection = palloc(sizeof(Selection));

	*selection = (Selection){intake, .takes_patches = takes_patches};
	if (sink->deleted_when != NULL)
		selection->deleted_when =
			condition_parse(intake->paths, sink->deleted_when, "deleted_when");
	if (sink->only_when != NULL)
	{
		selection->only_when = condition_parse(intake->paths, sink->only_when, "only_when");
		selection->ntests = list_length(selection->only_when->tests);
		selection->counts = palloc0(selection->ntests * sizeof(PathCount));
	}
	return selection;
}

void
selection_begin_batch(Selection *selection)
{
	for (int i = 0; i < selection->ntests; i++)
	{
		if (selection->counts[i].near_match != NULL)
			pfree(selection->counts[i].near_match);
		selection->counts[i] = (PathCount){0};
	}
}

/* For a test that does not hold: is that only because a null differs from nothing? */
static bool
is_undecided(const Test *test)
{
	return test->kind == TEST_IN && test->negated && value_is_null(field_value(test->field));
}

pg_noreturn static void
report_undecided(const Test *test, const char *setting, const char *if_met, const char *if_not)
{
	const char *path = field_path(test->field);
	StringInfoData met;
	ListCell *cell;

	initStringInfo(&met);
	foreach (cell, test->spellings)
		appendStringInfo(&met, "%s%s IS DISTINCT FROM %s", met.len > 0 ? " AND " : "", path,
						 (char *) lfirst(cell));
	ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
			errmsg("%s does not say what becomes of a record whose %s is %s", setting, path,
				   field_value(test->field) == NULL ? "absent" : "null"),
			errhint("To %s, write %s in place of that test. To %s, add AND %s IS NOT NULL.", if_met,
					met.data, if_not, path));
}

/* Would the test hold, if it were not for a slip in its path? */
static bool
was_meant(const Test *test, NearMatch match)
{
	return match.member != NULL && (!match.is_last_part || test_accepts(test, match.member));
}

static bool
needs_path(const Test *test)
{
	return !test->negated && (test->kind == TEST_FLAG || test->kind == TEST_IN);
}

/* IS NOT NULL expects records without its path.  Nothing else may show that it is spelt rightly. */
static bool
is_sole_mention(const Selection *selection, const Test *test)
{
	ListCell *cell;

	if (test->kind != TEST_NULL || !test->negated)
		return false;
	foreach (cell, selection->only_when->tests)
		if (lfirst(cell) != test && ((Test *) lfirst(cell))->field == test->field)
			return false;
	return !intake_covers(selection->intake, test->field);
}

bool
selection_watches_path(const Selection *selection, int number)
{
	const Test *test = list_nth(selection->only_when->tests, number);

	return needs_path(test) || is_sole_mention(selection, test);
}

static void
count_path(Selection *selection, const Test *test, PathCount *count)
{
	NearMatch match;

	if (field_value(test->field) != NULL)
	{
		count->present++;
		return;
	}
	count->absent += needs_path(test);
	if (selection->is_cleared || count->near_match != NULL ||
		!(needs_path(test) || is_sole_mention(selection, test)))
		return;

	/* What a sink picks its records by is often a column too. */
	match = near_match_find_any(test->field);
	if (was_meant(test, match))
		count->near_match =
			MemoryContextStrdup(GetMemoryChunkContext(selection), near_match_path(match));
}

/* An envelope's root is a Field of its own, which has the path of the new row. */
static bool
is_in_new_row(const Selection *selection, const Field *field)
{
	const char *root = field_path(selection->intake->envelope->root);

	while ((field = field_parent(field)) != NULL)
		if (strcmp(field_path(field), root) == 0)
			return true;
	return false;
}

/* A null value has no fields, and a captured delete or truncate has no new row. */
static bool
is_left_out(const Selection *selection, const Test *test, bool is_upsert)
{
	Field *value = selection->intake->paths->roots[PART_VALUE];

	return field_top(test->field) == value &&
		   (value_is_null(field_value(value)) ||
			(!is_upsert && is_in_new_row(selection, test->field)));
}

/*
 * For a test that does not hold: is that only because a delete has not repeated the field?  A
 * captured one has a null for it.
 */
static bool
misses_delete(const Selection *selection, const Test *test, bool is_upsert)
{
	ListCell *cell;

	if (!needs_path(test) || field_top(test->field) != selection->intake->paths->roots[PART_VALUE])
		return false;
	if (!is_upsert)
		return value_is_null(field_value(test->field));
	if (selection->deleted_when == NULL || field_value(test->field) != NULL)
		return false;
	foreach (cell, selection->deleted_when->tests)
		if (!test_accepts(lfirst(cell), field_value(((Test *) lfirst(cell))->field)))
			return false;
	return true;
}

pg_noreturn static void
report_missed_delete(const Test *test)
{
	const char *path = field_path(test->field);

	ereport(
		ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
		errmsg("record is a delete, and lacks the %s that only_when tests", path),
		errhint(
			"To let such deletes in, test with IS DISTINCT FROM for what is to be kept out. To keep them out, add AND %s IS NOT NULL.",
			path));
}

bool
selection_takes(Selection *selection, bool is_upsert)
{
	const Test *undecided = NULL;
	ListCell *cell;

	if (selection->only_when == NULL)
		return true;
	foreach (cell, selection->only_when->tests)
	{
		const Test *test = lfirst(cell);

		if (is_left_out(selection, test, is_upsert))
			continue;
		count_path(selection, test, &selection->counts[foreach_current_index(cell)]);
		if (test_holds(test, "only_when"))
			continue;
		if (!is_undecided(test) && !misses_delete(selection, test, is_upsert))
			return false;
		undecided = test;
	}
	if (undecided != NULL && !is_undecided(undecided))
		report_missed_delete(undecided);
	if (undecided != NULL)
		report_undecided(undecided, "only_when", "let such records in", "keep them out");
	return true;
}

static void
check_not_mistyped(const Selection *selection, const Test *test)
{
	NearMatch match = near_match_find(test->field);

	if (was_meant(test, match))
		ereport(
			ERROR, errcode(ERRCODE_SQL_JSON_MEMBER_NOT_FOUND),
			errmsg("deleted_when tests %s, which is absent, and nothing reads %s",
				   field_path(test->field), near_match_path(match)),
			errhint("If that is meant, correct deleted_when with lww.alter_sink. If not, run %s",
					statement_to_ignore_member(selection->intake, match.parent, match.member)));
}

/* A patch that lacks the field has not changed it, and so is no delete. */
bool
selection_deletes(const Selection *selection)
{
	const Test *undecided = NULL;
	ListCell *cell;

	if (selection->deleted_when == NULL)
		return false;
	foreach (cell, selection->deleted_when->tests)
	{
		const Test *test = lfirst(cell);
		bool is_absent;

		if (test_holds(test, "deleted_when"))
			continue;
		if ((is_absent = field_value(test->field) == NULL))
			check_not_mistyped(selection, test);
		if (!is_undecided(test) || (is_absent && selection->takes_patches))
			return false;
		undecided = test;
	}
	if (undecided != NULL)
		report_undecided(undecided, "deleted_when", "take such records for deletes",
						 "take them for upserts");
	return true;
}

char *
selection_describe_absence(const Selection *selection, int test)
{
	const char *path = field_path(((Test *) list_nth(selection->only_when->tests, test))->field);
	const char *near_match = selection->counts[test].near_match;

	return near_match != NULL
			   ? psprintf("only_when tests %s, which is absent beside %s", path, near_match)
			   : psprintf("only_when tests %s, which is absent", path);
}
