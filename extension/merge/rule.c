/*
 * rule.c
 *		The rule: for each key, keep the greatest record by (version, is a delete, content).
 */
#include "postgres.h"

#include "access/tupmacs.h"

#include "merge/rule.h"

static inline int
columns_compare(const SortColumn *columns, int count, const Change *a, const Change *b)
{
	for (const SortColumn *sort = columns; sort < columns + count; sort++)
	{
		int order = ApplySortComparator(a->values[sort->column], false, b->values[sort->column],
										false, (SortSupport) &sort->order);

		if (order != 0)
			return order;
	}
	return 0;
}

int
key_compare(const Layout *layout, const Change *a, const Change *b)
{
	return columns_compare(layout->keys, layout->nkeys, a, b);
}

bool
has_version(const Layout *layout, const Change *change)
{
	for (int i = 0; i < layout->nversions; i++)
		if (change->nulls[layout->versions[i].column])
			return false;
	return true;
}

/* A row without a version was there before the sink, and loses to any record. */
int
version_compare(const Layout *layout, const Change *incoming, const Change *stored)
{
	if (!has_version(layout, stored))
		return stored->is_delete ? -1 : 1;
	return columns_compare(layout->versions, layout->nversions, incoming, stored);
}

/* A value's bytes, the same whether it was just converted or has been stored and toasted. */
static Bytes
image_of(Form_pg_attribute attribute, Datum value, Datum *buffer)
{
	struct varlena *detoasted;

	if (attribute->attbyval)
	{
		store_att_byval(buffer, value, attribute->attlen);
		return (Bytes){(char *) buffer, attribute->attlen};
	}
	if (attribute->attlen > 0)
		return (Bytes){DatumGetPointer(value), attribute->attlen};
	detoasted = PG_DETOAST_DATUM_PACKED(value);
	return (Bytes){VARDATA_ANY(detoasted), VARSIZE_ANY_EXHDR(detoasted)};
}

static int
image_compare(Form_pg_attribute attribute, Datum left, Datum right)
{
	Datum buffers[2];
	Bytes a = image_of(attribute, left, &buffers[0]);
	Bytes b = image_of(attribute, right, &buffers[1]);
	int order = memcmp(a.data, b.data, Min(a.len, b.len));

	return order != 0 ? order : a.len - b.len;
}

/*
 * An arbitrary but fixed order, which needs no operator and so works for every type.  NULL is
 * lowest, so that a replay fills a column that was added later.
 */
int
column_compare(const Layout *layout, int column, const Change *a, const Change *b)
{
	if (a->omitted[column] || b->omitted[column])
		return 0;
	if (a->nulls[column] || b->nulls[column])
		return b->nulls[column] - a->nulls[column];
	return image_compare(layout_attribute(layout, column), a->values[column], b->values[column]);
}

static int
content_compare(const Layout *layout, const Change *a, const Change *b)
{
	int order = 0;

	for (int i = 0; order == 0 && i < layout->nmapped; i++)
		order = column_compare(layout, layout->mapped[i], a, b);
	return order;
}

static Outcome
apply_delete(const Layout *layout, KeyState *state, const Change *incoming)
{
	int order = state->tombstone ? version_compare(layout, incoming, state->tombstone) : 1;
	bool removes_row = state->row != NULL && layout->mark < 0;

	if (state->row != NULL && version_compare(layout, incoming, state->row) < 0)
		return OUTCOME_STALE;
	if (order <= 0 && !removes_row)
		return order == 0 ? OUTCOME_DUPLICATE : OUTCOME_STALE;
	if (order > 0)
		state->tombstone = incoming;
	if (removes_row)
		state->row = NULL;
	return OUTCOME_DELETED;
}

static Outcome
raise_row(const Layout *layout, KeyState *state, const Change *incoming)
{
	int order = state->row ? version_compare(layout, incoming, state->row) : 1;
	Outcome outcome = state->row == NULL ? OUTCOME_INSERTED
					  : order > 0        ? OUTCOME_UPDATED
										 : OUTCOME_TIE_WON;

	if (order < 0)
		return OUTCOME_STALE;
	if (order == 0 && (order = content_compare(layout, incoming, state->row)) == 0)
		return OUTCOME_DUPLICATE;
	if (order < 0 && !incoming->overwrites)
		return OUTCOME_TIE_LOST;
	state->row = incoming;
	return outcome;
}

/* A row that is only marked as deleted holds the greatest upsert, even one that came late. */
static Outcome
apply_upsert(const Layout *layout, KeyState *state, const Change *incoming)
{
	const Change *tombstone = state->tombstone;
	Outcome outcome;

	if (tombstone != NULL && version_compare(layout, incoming, tombstone) <= 0)
	{
		if (layout->mark >= 0 && !is_erasure(layout, tombstone))
			raise_row(layout, state, incoming);
		return OUTCOME_TOMBSTONED;
	}
	outcome = raise_row(layout, state, incoming);
	if (state->row != incoming)
		return outcome;
	state->tombstone = NULL;
	return tombstone != NULL && layout->mark >= 0 ? OUTCOME_INSERTED : outcome;
}

bool
is_at_or_below(const Layout *layout, const Change *incoming, const Change *bound)
{
	return bound != NULL && version_compare(layout, incoming, bound) <= 0;
}

/*
 * A key without a row may have had a tombstone up to the horizon.  One that it has now proves
 * nothing, since a late delete may have left it after the purge.
 */
static bool
is_too_late(const Layout *layout, const Bounds *bounds, const KeyState *state, const Change *upsert)
{
	return state->row == NULL && is_at_or_below(layout, upsert, bounds->horizon) &&
		   !(state->tombstone != NULL && is_erasure(layout, state->tombstone));
}

Outcome
rule_apply(const Layout *layout, const Bounds *bounds, KeyState *state, const Change *incoming)
{
	if (is_at_or_below(layout, incoming, bounds->floor))
		return OUTCOME_STALE;
	if (incoming->is_delete)
		return apply_delete(layout, state, incoming);
	if (is_too_late(layout, bounds, state, incoming))
		return OUTCOME_PARKED;
	return apply_upsert(layout, state, incoming);
}
