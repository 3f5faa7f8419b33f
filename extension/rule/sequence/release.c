/*
 * release.c
 *		Queues the records that come before their turn, and lets them go when it has come.
 *
 * Records that are in order never come here: see deltas.c.  The others are kept as they came, so
 * that one which fails in its turn can be parked like any other.  It then leaves a gap.
 *
 * The work goes a key at a time.  The key's early records join its queue in the order in which they
 * came, and all that are then ready go through the pipeline again.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "map/identify.h"
#include "rule/sequence/digests.h"
#include "rule/sequence/queue.h"
#include "rule/sequence/release.h"

/* An early edit of the batch that is being applied. */
typedef struct Arrival
{
	Edit *edit;
	const BatchItem *item;
} Arrival;

typedef struct Release
{
	Backlog backlog;
	const SinkPlan *plan;
	MemoryContext context; /* that of the arrivals */
	MemoryContext scratch; /* for the records that are ready */

	/* Sorted by key.  Those that have last joined a queue end at "queued", and are sorted by
	 * number. */
	Arrival *arrivals;
	int narrivals;
	int queued;
	int unreleased; /* the first of them that may still be in the queue */

	/* The arrivals' edits whose numbers have been applied already. */
	Edit **repeats;
	int nrepeats;

	/* The present key. */
	bool is_open;
	bool is_stuck; /* a record has failed in its turn, so those behind it must stay */
	Queue queue;
	List *ready;
} Release;

static const Fault after_skip = {
	FAULT_TOO_LATE,
	ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE,
	"its number was skipped, and the sequence has gone on without it. Correct the row by hand, and discard the record.",
};

static const Fault remapped = {
	FAULT_BAD,
	ERRCODE_DATA_EXCEPTION,
	"it has waited for its turn, and by the sink's present settings it is not that record of that key.",
};

static const Fault number_is_queued = {
	FAULT_TIE,
	ERRCODE_UNIQUE_VIOLATION,
	"another delta of its key has that number and other content, and waits in lww.buffered. That one counts. If it is the wrong one, correct the row by hand once it has landed. Then remove this record with lww.discard.",
};

static int
compare_by_arrival(const Arrival *a, const Arrival *b)
{
	return (a->item > b->item) - (a->item < b->item);
}

static int
compare_by_key(const void *a, const void *b, void *layout)
{
	int order =
		key_compare(layout, &((const Arrival *) a)->edit->row, &((const Arrival *) b)->edit->row);

	return order != 0 ? order : compare_by_arrival(a, b);
}

static int
compare_by_number(const void *a, const void *b, void *layout)
{
	int order = version_compare(layout, &((const Arrival *) a)->edit->row,
								&((const Arrival *) b)->edit->row);

	return order != 0 ? order : compare_by_arrival(a, b);
}

/* Of a record's edits, the one for which it was queued.  The sink may have been altered since. */
static Edit *
find_queued_edit(const Release *release, Edit *edits, int64 number)
{
	const Layout *layout = release->plan->layout;

	for_each_edit (edit, edits)
		if (sequence_number(layout, &edit->row) == number &&
			key_compare(layout, &edit->row, release->queue.key) == 0)
			return edit;
	return NULL;
}

static bool
repeats_queued_record(const Release *release, const Edit *edit, int64 number)
{
	Record record = queue_record(&release->queue, number);
	const Edit *queued =
		find_queued_edit(release, identify_edits(release->plan->mapping, &record), number);

	return queued != NULL && digests_agree(release->plan, edit, queued);
}

/* Gives the arrival its outcome.  Fails if a record with other content has its place in the queue.
 */
static bool
join_queue(Release *release, const Arrival *arrival)
{
	Edit *edit = arrival->edit;
	int64 number = sequence_number(release->plan->layout, &edit->row);

	edit->outcome = queue_add(&release->queue, number, arrival->item->record);
	edit->fault = edit->outcome == OUTCOME_PARKED ? &after_skip : NULL;
	if (edit->outcome != OUTCOME_DUPLICATE)
		return true;
	if (number > release->queue.progress.last_number)
		return repeats_queued_record(release, edit, number);
	release->repeats[release->nrepeats++] = edit;
	return true;
}

/*
 * The record that has an arrival's place may yet prove bad and give it up, as it would have by now
 * if the records had come one by one.  So that arrival waits until those before it have had their
 * chance, and is then the first of its key.
 */
static void
queue_next_key(Release *release)
{
	const Layout *layout = release->plan->layout;
	Arrival *first = &release->arrivals[release->queued];
	Arrival *arrival = first;

	release->queue = queue_open(release->plan, &first->edit->row);
	release->is_open = true;
	release->is_stuck = false;
	if (!join_queue(release, first))
	{
		first->edit->outcome = OUTCOME_PARKED;
		first->edit->fault = &number_is_queued;
	}
	while (++arrival < release->arrivals + release->narrivals &&
		   key_compare(layout, release->queue.key, &arrival->edit->row) == 0 &&
		   join_queue(release, arrival))
		continue;
	qsort_arg(first, arrival - first, sizeof(Arrival), compare_by_number, (void *) layout);
	release->unreleased = release->queued;
	release->queued = arrival - release->arrivals;
}

/* Moves on to the next key that has records whose turn has come.  Returns NIL after the last. */
static List *
find_ready(Release *release)
{
	for (;; MemoryContextReset(release->scratch))
	{
		List *ready = release->is_open && !release->is_stuck ? queue_peek(&release->queue) : NIL;

		if (ready != NIL)
			return ready;
		if (release->is_open)
			queue_close(&release->queue);
		release->is_open = false;
		if (release->queued == release->narrivals)
			return NIL;
		queue_next_key(release);
	}
}

/* The limit is checked only if the buffer has grown, since what fills a gap must always get in. */
static void
finish(Release *release)
{
	const Sink *sink = release->plan->sink;
	bool any_buffered = false;

	digests_settle(release->plan, release->repeats, release->nrepeats);
	for (int i = 0; i < release->narrivals; i++)
		any_buffered |= release->arrivals[i].edit->outcome == OUTCOME_BUFFERED;
	if (any_buffered)
		queue_check_limit(sink);
	if (release->narrivals > 0 && sink->on_gap != GAP_WAIT)
		sink_call_worker(sink);
	MemoryContextDelete(release->scratch);
}

static int
release_next(Backlog *backlog, BatchItem **items)
{
	Release *release = (Release *) backlog;
	MemoryContext outer = MemoryContextSwitchTo(release->scratch);
	ListCell *cell;

	MemoryContextReset(release->scratch);
	release->ready = find_ready(release);
	MemoryContextSwitchTo(outer);
	if (release->ready == NIL)
		finish(release);
	*items = palloc(list_length(release->ready) * sizeof(BatchItem));
	foreach (cell, release->ready)
		(*items)[foreach_current_index(cell)] = (BatchItem){&((Queued *) lfirst(cell))->record};
	return list_length(release->ready);
}

/* The pipeline neither writes, parks nor counts the item after this. */
static void
withdraw(BatchItem *item)
{
	*item = (BatchItem){item->record, .is_uncounted = true};
}

static void
release_admit(Backlog *backlog, BatchItem *items, int count)
{
	Release *release = (Release *) backlog;
	int i;

	for (i = 0; i < count; i++)
	{
		const Queued *queued = list_nth(release->ready, i);
		Edit *edit = items[i].edits = find_queued_edit(release, items[i].edits, queued->number);

		if (edit == NULL)
		{
			item_set_fault(&items[i], items[i].fault != NULL ? items[i].fault : &remapped);
			break;
		}
		edit->next = NULL;
		edit->turn = &queued->turn;
	}
	while (++i < count)
		withdraw(&items[i]);
}

/* Numbers are released in ascending order, so the search goes on from where it was. */
static Edit *
find_arrival(Release *release, int64 number)
{
	for (; release->unreleased < release->queued; release->unreleased++)
	{
		Edit *edit = release->arrivals[release->unreleased].edit;
		int64 own = sequence_number(release->plan->layout, &edit->row);

		if (own >= number && (own > number || edit->outcome == OUTCOME_BUFFERED))
			return own == number ? edit : NULL;
	}
	return NULL;
}

/* A record that has only just come is counted, and parked if need be, with its own batch. */
static void
hand_back_to_arrival(Release *release, BatchItem *item, int64 number)
{
	Edit *arrival = find_arrival(release, number);

	if (arrival == NULL)
		return;
	arrival->outcome = item_outcome(item);
	if (arrival->outcome == OUTCOME_PARKED)
		arrival->fault = fault_copy(item_fault(item), release->context);
	withdraw(item);
}

static void
release_settle(Backlog *backlog, BatchItem *items, int count)
{
	Release *release = (Release *) backlog;
	Progress *progress = &release->queue.progress;
	const Queued *last = NULL;

	for (int i = 0; i < count; i++)
	{
		Outcome outcome = item_outcome(&items[i]);

		release->is_stuck |= outcome == OUTCOME_BUFFERED;
		if (release->is_stuck)
		{
			withdraw(&items[i]);
			continue;
		}
		last = list_nth(release->ready, i);
		hand_back_to_arrival(release, &items[i], last->number);
		if (outcome == OUTCOME_PARKED)
			release->is_stuck = true;
		else
			progress->last_number = Max(progress->last_number, last->number);
	}
	if (last != NULL)
		queue_remove(&release->queue, ((Queued *) linitial(release->ready))->number, last->number);
}

static Release *
release_create(const SinkPlan *plan)
{
	Release *release = palloc(sizeof(Release));

	*release = (Release){
		.backlog = {release_next, release_admit, release_settle},
		.plan = plan,
		.context = CurrentMemoryContext,
		.scratch = AllocSetContextCreate(CurrentMemoryContext, "lww queue", ALLOCSET_DEFAULT_SIZES),
	};
	return release;
}

/* An edit that has been let go, and still cannot be applied, has never left its queue. */
#define is_early(edit) ((edit)->outcome == OUTCOME_BUFFERED && (edit)->turn == NULL)

Backlog *
release_after_queueing(const SinkPlan *plan, BatchItem *items, int count)
{
	Release *release;
	int early = 0;

	for (BatchItem *item = items; item < items + count; item++)
		for_each_edit (edit, item->edits)
			early += is_early(edit);
	if (early == 0)
		return NULL;

	release = release_create(plan);
	release->arrivals = palloc(early * sizeof(Arrival));
	release->repeats = palloc(early * sizeof(Edit *));
	for (BatchItem *item = items; item < items + count; item++)
		for_each_edit (edit, item->edits)
			if (is_early(edit))
				release->arrivals[release->narrivals++] = (Arrival){edit, item};
	qsort_arg(release->arrivals, early, sizeof(Arrival), compare_by_key, (void *) plan->layout);
	return &release->backlog;
}

static Backlog *
release_queue(Queue queue)
{
	Release *release = release_create(queue.plan);

	release->queue = queue;
	release->is_open = true;
	return &release->backlog;
}

Backlog *
release_after_skipping_gap(const SinkPlan *plan, const Row *key)
{
	Queue queue = queue_open(plan, key);

	if (queue_skip_gap(&queue))
		return release_queue(queue);
	queue_close(&queue);
	return NULL;
}

Backlog *
release_after_giving_up(const SinkPlan *plan, const Edit *edit)
{
	Queue queue = queue_open(plan, &edit->row);

	queue_skip_number(&queue, sequence_number(plan->layout, &edit->row));
	return release_queue(queue);
}
