/*
 * fault.h
 *		Errors, by whose fault they are.
 */
#ifndef LWW_FAULT_H
#define LWW_FAULT_H

typedef enum FaultKind
{
	/* The record is parked. */
	FAULT_BAD,      /* something in it is wrong */
	FAULT_WAITING,  /* it needs another row, a partition or its time, and is tried again */
	FAULT_TOO_LATE, /* what would decide about it has been purged or skipped */
	FAULT_TIE,      /* another record has its key and version, and nothing tells which is right */

	/* The record is not to blame. */
	FAULT_PASSING, /* it may well be gone in a moment, so the batch is tried again */
	FAULT_CONFIG,  /* the sink or its table is wrong, so the sink stops until that is mended */
} FaultKind;

/* A record has shown that the sink's settings are wrong, which makes it a FAULT_CONFIG. */
#define ERRCODE_SINK_DOES_NOT_FIT ERRCODE_FDW_INCONSISTENT_DESCRIPTOR_INFORMATION

/* A tie has this SQLSTATE if later records of its own partition can still settle it. */
#define ERRCODE_TIE_IN_PARTITION ERRCODE_DATA_EXCEPTION

/* Why a record is parked. */
typedef struct Fault
{
	FaultKind kind;
	int sqlstate;
	const char *reason;
} Fault;

/* "converting" says that the error came from reading a value, rather than from writing a row. */
extern FaultKind fault_kind(const ErrorData *error, bool converting);

/* For an error that is a record's fault.  It needs a transaction, to tell whether the record waits.
 */
extern Fault *fault_of_record(const ErrorData *error, bool converting, const char *prefix);
extern Fault *fault_copy(const Fault *fault, MemoryContext context);

/* The error's message, detail and hint as one text of bounded length, after any prefix. */
extern char *fault_describe(const ErrorData *error, const char *prefix);

/*
 * Runs the work in a subtransaction.  If it raises an error, that is rolled back and returned,
 * in the current memory context.
 */
extern ErrorData *try_in_subtransaction(void (*work)(void *), void *arg);

/* The same for work that reads a record.  Fails if that is bad, and raises any other error. */
extern bool try_reading(void (*work)(void *), void *arg);

#endif
