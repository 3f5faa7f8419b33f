/*
 * item.c
 *		What has become of a record, given what has become of its edits.
 */
#include "postgres.h"

#include "map/item.h"

void
item_set_fault(BatchItem *item, const Fault *fault)
{
	item->fault = fault;
	for_each_edit (edit, item->edits)
	{
		edit->outcome = OUTCOME_PARKED;
		edit->awaits_old_key = false;
		edit->fault = fault;
		edit->tie = NULL;
	}
}

const Fault *
item_fault(const BatchItem *item)
{
	for_each_edit (edit, item->edits)
		if (edit->outcome == OUTCOME_PARKED)
			return edit->fault;
	return item->fault;
}

const Edit *
item_tied_edit(const BatchItem *item)
{
	for_each_edit (edit, item->edits)
		if (edit->tie != NULL)
			return edit;
	return NULL;
}

static bool
changed_something(Outcome outcome)
{
	return outcome == OUTCOME_INSERTED || outcome == OUTCOME_UPDATED ||
		   outcome == OUTCOME_DELETED || outcome == OUTCOME_TRUNCATED ||
		   outcome == OUTCOME_TIE_WON || outcome == OUTCOME_BUFFERED;
}

Outcome
item_outcome(const BatchItem *item)
{
	if (item_fault(item) != NULL)
		return OUTCOME_PARKED;
	for_each_edit (edit, item->edits)
		if (changed_something(edit->outcome))
			return edit->outcome;
	return item->edits != NULL ? item->edits->outcome : OUTCOME_SKIPPED;
}
