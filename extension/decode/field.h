/*
 * field.h
 *		A tree of the names that are wanted from a document, and their values in the present one.
 *
 * A name matches a member exactly or, failing that, ignoring case and separators.  Nothing is
 * looked up until it is asked for, so a fault in a field that is not needed does no harm.
 */
#ifndef LWW_FIELD_H
#define LWW_FIELD_H

#include "nodes/pg_list.h"

#include "decode/decode.h"

typedef struct Field Field;

/* Returns the document, or NULL, the first time that a root is asked for it. */
typedef const Value *(*FieldLoader)(void *arg);

/* Building the tree allocates in the current memory context. */
extern Field *field_root(const char *path, FieldLoader load, void *arg);
extern Field *field_child(Field *parent, const char *name);

/* Of several members with one name the last counts, as with headers.  Otherwise it is an error. */
extern void field_let_last_win(Field *parent);

/* Moves a root on to its next document. */
extern void field_reset(Field *root);

/* NULL if it is absent.  Raises if the document is ambiguous about it. */
extern const Value *field_value(Field *field);

/* Raises if the field is absent because something on its path is not an object or an array. */
extern void field_check_reachable(Field *field);

/* The members of the field's object that no child wants, as a List of Values. */
extern List *field_unwanted(Field *field);

/* Would one of these names match the other? */
extern bool field_names_match(Bytes a, Bytes b);

/* As a user would write it: value."a.b".c */
extern const char *field_path(const Field *field);
extern const char *field_name(const Field *field); /* its last part; NULL for a root */
extern const Field *field_top(const Field *field);

#endif
