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

/* Longer names match only exactly. */
#define MAX_FOLDED_NAME 128

typedef struct Field Field;

/* Returns the document, or NULL, the first time that a root is asked for it. */
typedef const Value *(*FieldLoader)(void *arg);

/* Building the tree allocates in the current memory context. */
extern Field *field_root(const char *path, FieldLoader load, void *arg);
extern Field *field_child(Field *parent, const char *name);

/*
 * Makes a name known without reading it: its member is not unwanted, and yet is unread.  It comes
 * after all calls of field_child, and does nothing if one of those has asked for the name.
 */
extern void field_reserve(Field *parent, const char *name);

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

/* The same, with those whose names are only reserved. */
extern List *field_unread(Field *field);

/* All the members of its object. */
extern List *field_members(Field *field);

/* For a field that is absent: the first on its path that is, which may be itself. */
extern Field *field_first_absent(Field *field);

/* A name without case and separators.  The result may be in the buffer. */
extern Bytes field_fold(Bytes name, char buffer[MAX_FOLDED_NAME]);

/* Would one of these names match the other? */
extern bool field_names_match(Bytes a, Bytes b);

/* As a user would write it: value."a.b".c */
extern const char *field_path(const Field *field);
extern const char *field_name(const Field *field); /* its last part; NULL for a root */
extern const Field *field_top(const Field *field);
extern Field *field_parent(const Field *field); /* NULL for a root */
extern Bytes field_utf8_name(const Field *field);

/* Is it the outer field, or a part of that? */
extern bool field_is_within(const Field *field, const Field *outer);

/* The path that would lead to a member of the field's object, for a message. */
extern char *field_member_path(const Field *field, const Value *member);

#endif
