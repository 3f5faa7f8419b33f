/*
 * reader.h
 *		Reads one sink's topics inside its worker, and hands out their records.
 *
 * refresh.c starts a reader's partitions from the stored offsets, and fetch.c fills it with
 * records.  A gate takes those, and sink_batch.c works out the offsets to commit with them.
 *
 * A reader has one way to recover from any trouble: it stops, which drops all that is not
 * committed, and the next metadata refresh starts it again.
 */
#ifndef LWW_READER_H
#define LWW_READER_H

#include "reader/cluster.h"
#include "reader/record_buffer.h"
#include "runtime/served_sink.h"

/*
 * The most that is fetched before it is committed.  A worker takes what has arrived, so it gets
 * this much only when it is behind.  Then many keys share each index page that is read, and more
 * records of a key are folded in memory.
 */
#define FETCH_MAX_RECORDS 40000
#define FETCH_MAX_BYTES (32 * 1024 * 1024)

typedef struct Reader
{
	ServedSink *served;
	Cluster *cluster;     /* NULL until it has joined one */
	int bad_refreshes;    /* how many in a row have found a problem */
	double fetch_seconds; /* spent since the last commit */

	/* What it has learnt since it last started.  This is in "context". */
	MemoryContext context;
	List *topics;
	bool is_loaded;         /* it has read its offsets from the catalog */
	bool is_repairing;      /* it is on the first pass of a seek with overwrite */
	bool is_in_refresh;     /* it has questions in the refresh that is under way */
	bool knows_all_topics;  /* a refresh has answered for every topic that it reads */
	bool has_problem;       /* the last refresh found one, with the brokers or a topic */
	uint64 checked_request; /* the request number of the last refresh that found none */
	uint64 goal_request;    /* that of the refresh whose ends are the partitions' goals */

	/*
	 * What has been fetched and not handed on yet, in order within each partition.  A record's
	 * topic is the very string that its Topic has.
	 */
	RecordBuffer fetched;
	bool has_advanced; /* there is something to commit, even if there are no records */

	/* Why nothing after those records can be taken, or NULL.  The reader must then be stopped. */
	char *fault;
	bool fault_is_loss;
} Reader;

/* It lasts as long as the current memory context. */
extern Reader *reader_create(ServedSink *served);
extern void reader_join(Reader *reader, Cluster *cluster);

/* Stops fetching, and forgets all that it has learnt and fetched. */
extern void reader_stop(Reader *reader);

/* Stops it and takes it out of its cluster, as is needed before its memory goes. */
extern void reader_leave(Reader *reader);

/* Takes a record, or news about a partition, from the topic's consumer. */
extern void reader_accept(Topic *topic, const Delivery *delivery);

/* Forgets what it has fetched, once that has been committed or a gate has its own copy. */
extern void reader_forget_fetched(Reader *reader);

/* The partition of a record that this reader has handed out. */
extern Partition *reader_partition_of(const Reader *reader, const Record *record);

/* If its fault is a loss of records, the error that stops the sink; else NULL. */
extern ErrorData *reader_loss_error(Reader *reader);

/* Is it on a repair's first pass, and has it fetched all that this is to overwrite? */
extern bool reader_has_read_repair(const Reader *reader);

#endif
