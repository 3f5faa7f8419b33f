/*
 * unread.c
 *		Notices when a field that nothing reads shows that a record is being misread.
 *
 * It may be the row, in an envelope that the sink has not been told of.  It may say that the record
 * is a delete.  Or it may be what a mistyped path was meant to read.  A record whose fields are all
 * read costs next to nothing here.
 */
#include "postgres.h"

#include "envelope/envelopes.h"
#include "map/delete_flag.h"
#include "map/unread.h"
#include "path/near_match.h"

struct Unread
{
	const Intake *intake;
	const Selection *selection;
	bool may_lack_envelope;
	bool may_miss_deletes;
	List *holders;  /* the root and the Fields around it, unless a column takes them whole */
	List *tested;   /* Fields with the name of a delete flag, which only a condition reads */
	List *combined; /* ColumnMaps */
};

static void
find_tested_flags(Unread *unread, const Condition *condition)
{
	ListCell *cell;

	foreach (cell, condition != NULL ? condition->tests : NIL)
	{
		Test *test = lfirst(cell);

		/* A test for a flag cannot miss a true one. */
		if (test->kind != TEST_FLAG && is_delete_flag_name(field_utf8_name(test->field)) &&
			!intake_covers(unread->intake, test->field))
			unread->tested = list_append_unique_ptr(unread->tested, test->field);
	}
}

Unread *
unread_compile(const Intake *intake, const Selection *selection, bool has_deletes)
{
	Unread *unread = palloc(sizeof(Unread));
	bool is_bare = !intake->envelope->captures_changes;

	*unread = (Unread){
		intake,
		selection,
		.may_lack_envelope = is_bare && !intake_covers(intake, intake->paths->roots[PART_VALUE]),
		.may_miss_deletes = is_bare && has_deletes,
	};
	for (Field *holder = intake->envelope->root; holder != NULL; holder = field_parent(holder))
		if (!intake_covers(intake, holder))
			unread->holders = lappend(unread->holders, holder);
	find_tested_flags(unread, selection->deleted_when);
	find_tested_flags(unread, selection->only_when);
	for_each_map (map, intake)
		if (map->combine != NULL)
			unread->combined = lappend(unread->combined, (ColumnMap *) map);
	return unread;
}

pg_noreturn static void
report_envelope(const Unread *unread, const EnvelopeKind *envelope, const Value *member)
{
	Field *value = unread->intake->paths->roots[PART_VALUE];

	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("record is in the envelope \"%s\", and nothing reads its %s", envelope->name,
				   field_member_path(value, member)),
			errhint("Create the sink with envelope => '%s'. To read the record as it is, run %s",
					envelope->name, statement_to_ignore_member(unread->intake, value, member)));
}

static bool
is_ignored(const Intake *intake, const Value *member)
{
	ListCell *cell;

	foreach (cell, intake->ignored)
		if (field_parent(lfirst(cell)) == intake->envelope->root &&
			field_value(lfirst(cell)) == member)
			return true;
	return false;
}

/* Paths may lead some columns into the row, while others look for their names beside it. */
static void
check_names_in_row(const Unread *unread, const EnvelopeKind *envelope, const Value *row)
{
	const Intake *intake = unread->intake;
	const Field *unused;

	for_each_map (map, intake)
	{
		if (!map->by_name || column_map_read(map, &unused) != NULL)
			continue;
		for_each_child (member, row)
			if (field_names_match((Bytes){member->name, member->name_len},
								  field_utf8_name(linitial(map->fields))))
				ereport(
					ERROR, errcode(ERRCODE_DATA_EXCEPTION),
					errmsg(
						"record is in the envelope \"%s\", and column \"%s\" is not read from its %s",
						envelope->name, map_name(intake, map),
						field_member_path(intake->paths->roots[PART_VALUE], row)),
					errhint(
						"Create the sink with envelope => '%s'. To read the record as it is, give the column a path in columns, or name it in exclude.",
						envelope->name));
	}
}

/* A sink that reads the row, by its root or by paths, knows what it has been given. */
static void
check_envelope(const Unread *unread)
{
	Field *value = unread->intake->paths->roots[PART_VALUE];
	List *unwanted = field_unwanted(value);
	const EnvelopeKind *envelope;
	const Value *row;

	if (unwanted == NIL || (envelope = envelope_around(field_value(value), &row)) == NULL)
		return;
	if (list_member_ptr(unwanted, row))
		report_envelope(unread, envelope, row);
	if (unread->intake->envelope->root == value && row->kind == VALUE_OBJECT &&
		!is_ignored(unread->intake, row))
		check_names_in_row(unread, envelope, row);
}

static void
check_not_delete(const Unread *unread, const Field *parent, const Value *member)
{
	const Intake *intake = unread->intake;
	const char *test = delete_flag_test(member);
	const EnvelopeKind *envelope;
	const Value *row;
	char *path;

	if (test == NULL)
		return;
	path = field_member_path(parent, member);
	envelope = envelope_around(field_value(intake->paths->roots[PART_VALUE]), &row);
	ereport(ERROR, errcode(ERRCODE_DATA_EXCEPTION),
			errmsg("record looks like a delete, and %s", unread->selection->deleted_when != NULL
															 ? "deleted_when does not say so"
															 : "the sink has no deleted_when"),
			envelope != NULL ? errdetail("Its %s is %s, and it is in the envelope \"%s\".", path,
										 excerpt(member->text, member->len), envelope->name)
							 : errdetail("Its %s is %s.", path, excerpt(member->text, member->len)),
			errhint("If it is one, run %s If not, give the field a column, or run %s",
					statement_to_set(intake, "deleted_when", psprintf("%s%s", path, test)),
					statement_to_ignore_member(intake, parent, member)));
}

static void
check_members(const Unread *unread, Field *parent)
{
	ListCell *cell;

	foreach (cell, field_unread(parent))
		check_not_delete(unread, parent, lfirst(cell));
}

/*
 * Does the condition show that the user knows of the field's present value?  It does if
 * deleted_when accepts it and only fails elsewhere, or if only_when asks for just that value.
 */
static bool
is_foreseen(const Condition *condition, Field *field, bool only_if_sole)
{
	ListCell *cell;

	foreach (cell, condition != NULL ? condition->tests : NIL)
	{
		const Test *test = lfirst(cell);

		if (test->field == field && test_accepts(test, field_value(field)) &&
			(!only_if_sole || test->literals == NIL ||
			 (!test->negated && list_length(test->literals) == 1)))
			return true;
	}
	return false;
}

/* Decoding the headers costs more than a look at their names. */
static bool
may_have_flag_header(const Record *record)
{
	for (int i = 0; i < record->nheaders; i++)
		if (is_delete_flag_name(record->headers[i].name))
			return true;
	return false;
}

static void
check_flags(const Unread *unread)
{
	const Selection *selection = unread->selection;
	Paths *paths = unread->intake->paths;
	ListCell *cell;

	foreach (cell, unread->holders)
		check_members(unread, lfirst(cell));
	if (may_have_flag_header(paths->record))
		check_members(unread, paths->roots[PART_HEADER]);
	foreach (cell, unread->tested)
	{
		Field *field = lfirst(cell);

		if (delete_flag_test(field_value(field)) != NULL &&
			!is_foreseen(selection->deleted_when, field, false) &&
			!is_foreseen(selection->only_when, field, true))
			check_not_delete(unread, field_parent(field), field_value(field));
	}
}

/* A delta may well leave out some of its amounts, but hardly all of them. */
static void
check_combined(const Unread *unread)
{
	const Field *unused;
	ListCell *cell;

	foreach (cell, unread->combined)
		if (column_map_read(lfirst(cell), &unused) != NULL)
			return;
	foreach (cell, unread->combined)
		unread_check_paths(unread, lfirst(cell));
}

static pg_noinline void
check_all(const Unread *unread)
{
	if (unread->may_lack_envelope)
		check_envelope(unread);
	if (unread->may_miss_deletes)
		check_flags(unread);
	if (unread->combined != NIL)
		check_combined(unread);
}

/* Nearly always the row is the whole value, and each of its fields is read. */
void
unread_check(const Unread *unread)
{
	Paths *paths = unread->intake->paths;
	Field *value = paths->roots[PART_VALUE];

	if (unread->intake->envelope->root != value || unread->tested != NIL ||
		unread->combined != NIL || paths->record->nheaders > 0 || field_unread(value) != NIL)
		check_all(unread);
}

void
unread_check_paths(const Unread *unread, const ColumnMap *map)
{
	ListCell *cell;

	foreach (cell, map->fields)
	{
		NearMatch match;

		if (field_value(lfirst(cell)) != NULL)
			break;
		match = near_match_find(lfirst(cell));
		if (match.member != NULL)
			ereport(
				ERROR, errcode(ERRCODE_SQL_JSON_MEMBER_NOT_FOUND),
				errmsg("column \"%s\" is read from %s, which is absent, and nothing reads %s",
					   map_name(unread->intake, map), field_path(lfirst(cell)),
					   near_match_path(match)),
				errhint(
					"If that is meant, correct the column's path in columns with lww.alter_sink. If not, run %s",
					statement_to_ignore_member(unread->intake, match.parent, match.member)));
	}
}
