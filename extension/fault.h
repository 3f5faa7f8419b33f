/*
 * fault.h
 *		Errors, by whose fault they are.
 */
#ifndef LWW_FAULT_H
#define LWW_FAULT_H

typedef enum FaultKind
{
	FAULT_BAD,      /* the record's: park it */
	FAULT_WAITING,  /* another row's, or a missing partition's: park it, and keep trying it */
	FAULT_TOO_LATE, /* a purge's: park it too */
	FAULT_PASSING,  /* the moment's: try again from the same place */
	FAULT_CONFIG,   /* the sink's or the table's: stop until someone mends it */
} FaultKind;

/* Why a record is parked. */
typedef struct Fault
{
	FaultKind kind;
	int sqlstate;
	char *reason;
} Fault;

/* "converting" says that the error came from reading a value, rather than from writing a row. */
extern FaultKind fault_kind(const ErrorData *error, bool converting);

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
