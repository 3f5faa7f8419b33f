/*
 * query.h
 *		Runs SQL on the extension's own tables.
 *
 * Users have no privileges on those, so a query runs as their owner, with a safe search_path;
 * the caller checks who may ask.  It sees the latest committed state, at any isolation level.
 * The text of a query is ours, and all that comes from a user or a record is an argument.
 */
#ifndef LWW_QUERY_H
#define LWW_QUERY_H

#include "access/htup.h"
#include "access/tupdesc.h"
#include "nodes/pg_list.h"

typedef struct Arg
{
	Oid type;
	NullableDatum datum;
} Arg;

/* A result, in the caller's memory context. */
typedef struct QueryRows
{
	uint64 count; /* rows returned; or written, if the query returns none */
	HeapTuple *tuples;
	TupleDesc desc;
} QueryRows;

/* Plans are kept, so the set of texts must be finite. */
extern QueryRows catalog_run(const char *sql, const Arg *args, int nargs);
#define catalog_query(sql, ...)                                                                    \
	catalog_run(sql, (Arg[]){__VA_ARGS__}, lengthof(((Arg[]){__VA_ARGS__})))

/* Reads with the active snapshot instead, so that the result agrees with a scan of a user's table.
 */
extern QueryRows catalog_read(const char *sql, Arg arg);

/*
 * The two above raise an error while the catalog is of another version than the library.  This
 * one does not, so its query must write nothing, and name only what every release has had.
 */
extern QueryRows catalog_read_any_version(const char *sql, const Arg *args, int nargs);

/*
 * Runs a statement as the current user, with the session's search_path.  For one on a table that
 * may be another role's, use owner_run().
 */
extern void run_as_caller(const char *statement);

/*
 * Does this database have the extension, in the library's version?  If so, it cannot be dropped
 * or updated before the transaction ends.
 */
extern bool catalog_exists(void);
extern Oid catalog_relid(const char *name);

extern Arg arg_datum(Oid type, Datum value);
extern Arg arg_int4(int32 value);
extern Arg arg_int8(int64 value);
extern Arg arg_text(const char *value); /* NULL is null */
extern Arg arg_strings(List *strings);
extern Arg arg_array(Oid element_type, Datum *elements, int count);

/* A null is returned as 0, NULL or NIL. */
extern NullableDatum rows_datum(QueryRows rows, uint64 row, const char *column);
#define rows_bool(rows, row, column) DatumGetBool(rows_datum(rows, row, column).value)
#define rows_int4(rows, row, column) DatumGetInt32(rows_datum(rows, row, column).value)
#define rows_oid(rows, row, column) DatumGetObjectId(rows_datum(rows, row, column).value)
extern int64 rows_int8(QueryRows rows, uint64 row, const char *column);
extern char *rows_text(QueryRows rows, uint64 row, const char *column);
extern List *rows_strings(QueryRows rows, uint64 row, const char *column);

/* A text[] as a List of C strings; "what" names it if it holds a null. */
extern List *strings_from_array(NullableDatum array, const char *what);
extern bool strings_contain(List *strings, const char *string);

#endif
