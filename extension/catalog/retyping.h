/*
 * retyping.h
 *		Does to other values what ALTER COLUMN ... TYPE has done to a column's.
 */
#ifndef LWW_RETYPING_H
#define LWW_RETYPING_H

#include "nodes/execnodes.h"

#include "catalog/target.h"

typedef struct Retyping
{
	/* The caller sets these.  The types are not domains. */
	const char *column;
	Node *using; /* the statement's expression as it was written, or NULL */
	Oid old_type;
	Oid old_collation;
	Oid type;
	int32 typmod;
	Oid collation;

	Node *expression; /* of the old value as $1 */
	ExprState *state;
	ExprContext *context;
} Retyping;

/*
 * Raises unless the new value follows from the old one alone.  Returns the conversion as ALTER
 * TABLE takes it for the given attribute of another table, in which a null stays null.
 */
extern Node *retyping_parse(Retyping *retyping, AttrNumber attnum);

/* These run the expression's functions.  A conversion raises if its result is null. */
extern void retyping_prepare(Retyping *retyping);
extern Datum retyping_convert(Retyping *retyping, Datum old); /* good until the next call */
extern char *retyping_convert_text(Retyping *retyping, char *old);
extern void retyping_finish(Retyping *retyping);

/* A conversion is the caller's code, and runs as the tombstones' owner.  Raises if it may not. */
extern void retyping_check_caller(const Target *target);

#endif
