/*
 * tie.c
 *		Settles a tie: two records of one key, with one version and other content.
 *
 * In one partition a content counts at the first place where it was seen, and the later place wins.
 * Of several partitions only the last in a fixed order counts, so the order in which they are read
 * does not.  Records with no place rank lowest, and among themselves go by content.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/lsyscache.h"

#include "catalog/role.h"
#include "map/place.h"
#include "map/value_hash.h"
#include "rule/upsert/tie.h"

#define REMEDY                                                                                     \
	" If the table is wrong, send the right record with a greater version. If it is right, remove this one with lww.discard."

/* The offset of a rival that was seen in another partition, and so may follow any in this one. */
#define ELSEWHERE PG_INT64_MAX

static const Fault without_places = {
	FAULT_TIE,
	ERRCODE_CARDINALITY_VIOLATION,
	"another record has this key and version but other content, and no place in a partition tells which is newer." REMEDY,
};

static const Fault places_not_kept = {
	FAULT_TIE,
	ERRCODE_CARDINALITY_VIOLATION,
	"another record has this key and version but other content." REMEDY
	" To let the later record of a partition win from now on, run ALTER TABLE ... ADD " PLACE_COLUMN
	" text.",
};

static const Fault across_partitions = {
	FAULT_TIE,
	ERRCODE_CARDINALITY_VIOLATION,
	"a record in another partition has this key and version but other content." REMEDY,
};

static const Fault content_returns = {
	FAULT_TIE,
	ERRCODE_TIE_IN_PARTITION,
	"this content has come before, and another has followed it with the same version, so it may be a repeat or a change back." REMEDY,
};

static const Fault follows_delete = {
	FAULT_TIE,
	ERRCODE_TIE_IN_PARTITION,
	"an upsert follows a delete of the same key and version, so it may be a repeat or a new row. The delete has won." REMEDY,
};

static const Fault second_partition = {
	FAULT_BAD,
	ERRCODE_DATA_EXCEPTION,
	"the version is the offset, and this key has had records in another partition or topic, whose offsets do not compare. Use a version that the producer gives. If the key has moved for good, remove it with lww.forget, and send its record again.",
};

/* How an upsert's content differs from what is stored. */
typedef struct Difference
{
	int order;        /* by the first column that differs at all */
	bool in_content;  /* the two records may disagree */
	bool is_doubtful; /* and nothing else explains that */
	bool in_outdated; /* in a column that is no longer mapped as it was, so they need not */
} Difference;

/* As 10.5 and 10.50 are, or one JSON object with its fields in two orders. */
static bool
are_spellings(const Layout *layout, int column, const Row *a, const Row *b)
{
	Oid type = getBaseType(layout_attribute(layout, column)->atttypid);
	int level;
	bool agree;

	if (a->nulls[column] || b->nulls[column])
		return false;
	level = guc_pin_conversion();
	agree =
		hash_add_value(0, type, row_get(a, column)) == hash_add_value(0, type, row_get(b, column));
	guc_restore(level);
	return agree;
}

/* Where a record has nothing, a trigger may have filled the column in, and a repeat then differs.
 */
static Difference
find_difference(const Layout *layout, const Row *incoming, Disputed stored)
{
	Difference difference = {0};

	for (int i = 0; i < stored.count && !difference.is_doubtful; i++)
	{
		int column = stored.columns[i];
		int order = column_rank(layout, column, incoming, stored.values);

		if (order == 0)
			continue;
		difference.order = difference.order != 0 ? difference.order : order;
		if (column_is_outdated(layout, stored.write, column))
			difference.in_outdated = true;
		else if (!layout->columns[column].is_of_delivery)
		{
			difference.in_content = true;
			difference.is_doubtful = !(layout->has_rewriting_triggers && incoming->nulls[column]) &&
									 !are_spellings(layout, column, incoming, stored.values);
		}
	}
	return difference;
}

static uint32
digest(const Layout *layout, Disputed disputed, const Row *values)
{
	uint32 hash = 0;

	for (int i = 0; i < disputed.count; i++)
	{
		int column = disputed.columns[i];

		if (layout->columns[column].role >= ROLE_CONTENT &&
			!layout->columns[column].is_of_delivery && !values->omitted[column] &&
			!values->unwritten[column])
			hash = murmurhash32(hash_combine(hash, column_hash(layout, column, values)));
	}
	return hash;
}

static uint32
digest_row(const Layout *layout, const Row *row)
{
	return digest(layout, (Disputed){layout->tracked, layout->ntracked}, row);
}

static Verdict
verdict(Difference difference, bool wins, const Row *write)
{
	return (Verdict){difference.order == 0 ? OUTCOME_DUPLICATE
					 : wins                ? OUTCOME_TIE_WON
										   : OUTCOME_TIE_LOST,
					 write};
}

/*
 * The stored row may have what a trigger has filled in, and then a repeat of its record would not
 * be known by it.  So it is also noted without the columns for which its successor has nothing.
 */
static void
add_unfilled_rival(const Layout *layout, const Row *successor, Disputed stored, Place *kept)
{
	Row *unfilled = row_share(layout, stored.values);
	uint32 content;

	for (int i = 0; i < stored.count; i++)
		unfilled->nulls[stored.columns[i]] |= successor->nulls[stored.columns[i]];
	if ((content = digest(layout, stored, unfilled)) != digest(layout, stored, successor))
		place_add_rival(kept, (Rival){content, kept->offset});
}

/*
 * The edit's content is the winner, from this offset on.  Records that have waited come out of
 * their order, so another content may be known to follow it.
 */
static const Row *
win_at(const Layout *layout, Edit *upsert, Disputed stored, Place *kept, int64 offset)
{
	uint32 content = digest(layout, stored, &upsert->row);

	place_add_rival(kept, (Rival){digest(layout, stored, stored.values), kept->offset});
	if (layout->has_rewriting_triggers)
		add_unfilled_rival(layout, &upsert->row, stored, kept);
	if (place_has_later_rival(kept, ELSEWHERE - 1, content))
		upsert->tie = &across_partitions;
	else if (place_has_later_rival(kept, offset, content))
		upsert->tie = &content_returns;
	kept->offset = offset;
	return row_at_place(layout, &upsert->row, kept);
}

static Verdict
within_partition(const Layout *layout, Edit *upsert, Disputed stored, Place *kept, int64 offset,
				 Difference difference)
{
	const Row *incoming = &upsert->row;
	uint32 content;

	/* It is the very record that the row came from, and today's mapping of it is the right one. */
	if (offset == kept->offset)
		return verdict(difference, true,
					   difference.order == 0 ? stored.write : row_at_place(layout, incoming, kept));

	/* The same content at a later place is a repeat.  At an earlier one, it has been there all
	 * along. */
	if (!difference.in_content && !difference.in_outdated)
		return (Verdict){OUTCOME_DUPLICATE, offset > kept->offset
												? stored.write
												: win_at(layout, upsert, stored, kept, offset)};

	content = digest(layout, stored, incoming);
	if (place_has_rival(kept, content))
	{
		if (offset > kept->offset)
			upsert->tie = &content_returns;
		return (Verdict){OUTCOME_TIE_LOST, stored.write};
	}
	if (offset > kept->offset)
		return (Verdict){OUTCOME_TIE_WON, win_at(layout, upsert, stored, kept, offset)};

	/* A replay of more contents than the list holds must not rewrite the row for each. */
	if (kept->nrivals == MAX_RIVALS)
		return (Verdict){OUTCOME_TIE_LOST, stored.write};
	place_add_rival(kept, (Rival){content, offset});
	return (Verdict){OUTCOME_TIE_LOST, row_at_place(layout, stored.write, kept)};
}

static Verdict
without_both_places(const Layout *layout, Edit *upsert, Disputed stored, const Place *own,
					const Place *kept, Difference difference)
{
	const Row *incoming = &upsert->row;
	bool wins = place_is_known(own) || (!place_is_known(kept) && difference.order > 0);

	/* A row from before the table kept places gets its own from a replay, which proves the rest. */
	if (place_is_known(own) && column_is_outdated(layout, stored.write, layout->place))
		return verdict(difference, true, incoming);
	if (difference.in_outdated && !difference.in_content)
		return verdict(difference, true,
					   place_is_known(kept) ? row_at_place(layout, incoming, kept) : incoming);
	if (difference.is_doubtful)
		upsert->tie = layout->place < 0 ? &places_not_kept : &without_places;
	return verdict(difference, wins, wins ? incoming : stored.write);
}

/* Whatever beats this content later will be in a tie across partitions, so that must be noted. */
static const Row *
note_second_partition(const Layout *layout, const Row *winner, Place *place, uint32 content)
{
	if (place_has_rival(place, content))
		return winner;
	place_add_rival(place, (Rival){content, ELSEWHERE});
	return row_at_place(layout, winner, place);
}

Verdict
tie_between_upserts(const Layout *layout, Edit *upsert, Disputed stored)
{
	const Row *incoming = &upsert->row;
	Difference difference = find_difference(layout, incoming, stored);
	Place own = place_of(layout, incoming);
	Place kept = place_of(layout, stored.write);
	const Row *winner;
	int order;

	if (upsert->overwrites && difference.order != 0)
		return (Verdict){OUTCOME_TIE_WON, incoming};
	if (!place_is_known(&own) || !place_is_known(&kept))
		return without_both_places(layout, upsert, stored, &own, &kept, difference);
	if ((order = place_compare_partitions(&own, &kept)) == 0)
		return within_partition(layout, upsert, stored, &kept, own.offset, difference);
	if (difference.is_doubtful)
		upsert->tie = &across_partitions;
	winner = order > 0 ? incoming : stored.write;

	/* A row that is outdated must not be written as it is, or it would no longer seem so. */
	if (!difference.in_content && (order > 0 || !difference.in_outdated))
		winner = note_second_partition(layout, winner, order > 0 ? &own : &kept,
									   digest(layout, stored, incoming));
	return verdict(difference, order > 0, winner);
}

/* Both places are known.  Returns NULL if they show that the delete came last. */
static const Fault *
doubt_about_delete(const Place *delete, const Place *upsert)
{
	if (place_compare_partitions(delete, upsert) != 0)
		return &across_partitions;
	return upsert->offset > delete->offset ? &follows_delete : NULL;
}

/* The tombstone notes what it has ended, to know a repeat of that which comes with no place. */
const Row *
tie_of_delete(const Layout *layout, Edit *delete, const Row *row)
{
	Place own = place_of(layout, &delete->row);
	Place kept = place_of(layout, row);

	if (layout->place < 0)
		return &delete->row;
	if (place_is_known(&kept))
		delete->tie = place_is_known(&own) ? doubt_about_delete(&own, &kept) : &without_places;
	place_add_rival(&own, (Rival){digest_row(layout, row), kept.offset});
	return row_at_place(layout, &delete->row, &own);
}

void
tie_with_tombstone(const Layout *layout, Edit *upsert, const Row *tombstone)
{
	Place own = place_of(layout, &upsert->row);
	Place kept = place_of(layout, tombstone);

	if (!place_is_kept(layout, tombstone))
		return;
	if (place_is_known(&own) && place_is_known(&kept))
		upsert->tie = doubt_about_delete(&kept, &own);
	else if (!place_has_rival(&kept, digest_row(layout, &upsert->row)))
		upsert->tie = &without_places;
}

/* A patch replaces only the columns that it has, and a soft delete none. */
static bool
replaces(const Layout *layout, const Edit *later, const Edit *tied)
{
	if (later->action == ACTION_DELETE && layout->soft_delete >= 0)
		return edit_deletes(tied);
	for (int i = 0; later->is_partial && i < layout->ncolumns; i++)
		if (later->row.unwritten[i] && !tied->row.unwritten[i])
			return false;
	return true;
}

/*
 * A record that may be a repeat is no longer in doubt once its partition has ended with the winner
 * again, since the table is then right whether it was one or not.
 */
bool
settles_tie(const Layout *layout, const Edit *later, const Edit *tied, int sqlstate)
{
	int order = version_compare(layout, &later->row, &tied->row);
	Place own;
	Place other;

	if (order != 0 || later->action == ACTION_TRUNCATE)
		return order >= 0 && replaces(layout, later, tied);
	if (sqlstate != ERRCODE_TIE_IN_PARTITION || later->tie != NULL ||
		later->outcome == OUTCOME_TIE_LOST || later->outcome == OUTCOME_TOMBSTONED)
		return false;
	own = place_of(layout, &later->row);
	other = place_of(layout, &tied->row);
	return place_is_known(&own) && place_is_known(&other) &&
		   place_compare_partitions(&own, &other) == 0 && own.offset > other.offset &&
		   replaces(layout, later, tied) && !edit_deletes(tied);
}

static bool
is_of_other_partition(const Layout *layout, const Place *own, const Row *stored)
{
	Place kept;

	if (stored == NULL)
		return false;
	kept = place_of(layout, stored);
	return place_is_known(own) && place_is_known(&kept) &&
		   place_compare_partitions(own, &kept) != 0;
}

bool
strays_from_partition(const Layout *layout, Edit *edit, const Row *row, const Row *tombstone)
{
	Place own;

	if (row == NULL && tombstone == NULL)
		return false;
	own = place_of(layout, &edit->row);
	if (!is_of_other_partition(layout, &own, row) &&
		!is_of_other_partition(layout, &own, tombstone))
		return false;
	edit->fault = &second_partition;
	return true;
}
