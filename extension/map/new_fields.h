/*
 * new_fields.h
 *		The fields of records that no column takes.
 */
#ifndef LWW_NEW_FIELDS_H
#define LWW_NEW_FIELDS_H

#include "catalog/sink.h"
#include "path/path.h"

/* No more than this many are listed for a sink. */
#define MAX_NEW_FIELDS 100

typedef struct NewField
{
	Bytes utf8;
	char *name;
	Oid type; /* that would hold it; invalid while it has only been null, with no schema */
	bool is_reported;
} NewField;

typedef struct NewFields
{
	MemoryContext context;
	NewFieldPolicy policy;
	const char *own_prefix; /* of fields that are the envelope's; or NULL */
	List *fields;
	int next; /* where the search begins: fields mostly come in one order */
	bool has_news;
} NewFields;

/* Notes those of the present record, or raises if the policy is to stop. */
extern void new_fields_note(NewFields *new_fields, Paths *paths, Field *root);

#endif
