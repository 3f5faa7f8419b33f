/*
 * parked.h
 *		Stores and lists the records that could not be applied.  Each is kept whole.
 */
#ifndef LWW_PARKED_H
#define LWW_PARKED_H

#include "catalog/sink.h"
#include "catalog/stored_record.h"
#include "fault.h"

/* A row that a foreign key's action has taken from the table: see pipeline/taken_rows.c. */
typedef struct TakenRow
{
	Jsonb *texts;    /* by the column's name */
	bool is_changed; /* the action has left it in the table, with other values */
} TakenRow;

typedef struct Parked
{
	int64 id;
	FaultKind kind;
	Record record;
	TakenRow taken; /* if it has texts, the record is empty */
	Fault fault;
} Parked;

/*
 * "awaited_keys" is a List of the hashes, as ints, of the keys whose change of key the record waits
 * for; or NIL.  A record that is read again is parked only once.
 */
extern void parked_add(const Sink *sink, const Record *record, const Fault *fault,
					   List *awaited_keys);

/* "identity" is a List of the texts that tell this row from others, or NIL if none do. */
extern void parked_add_row(const Sink *sink, const TakenRow *taken, List *identity,
						   const Fault *fault);

/* After a retry that has failed. */
extern void parked_update(const Sink *sink, int64 id, const Fault *fault, List *awaited_keys);

/* Takes a bigint[], and returns how many there were. */
extern uint64 parked_discard(const Sink *sink, Arg ids);

/* Raises if the sink has more bad records than max_parked allows. */
extern void parked_check_limit(const Sink *sink);

/* The greatest id that any parked record has, or 0. */
extern int64 parked_last_id(void);

/* Which of a sink's parked records to list.  With all but the sink zeroed, that is all. */
typedef struct ParkedScan
{
	const Sink *sink;
	const Arg *ids; /* a bigint[] */
	bool only_waiting;
	List *changed_keys; /* only those that wait for one of these, as in parked_add() */
	int64 last_id;
	bool only_reads; /* it locks no rows */
	int64 after;     /* the id that the scan has come to */
} ParkedScan;

/*
 * The next batch, as a List of Parked in the order of their ids, or NIL at the end.  Unless the
 * scan only reads, their rows are locked.  A writer takes its buckets before it touches a parked
 * row, so the caller must hold them all.
 */
extern List *parked_next(ParkedScan *scan, int limit);

#endif
