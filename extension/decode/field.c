/*
 * field.c
 *		Matches the members of a document to the names that are wanted.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"
#include "utils/builtins.h"

#include "compat.h"
#include "decode/field.h"

typedef enum Match
{
	MATCH_NONE,
	MATCH_LOOSE,
	MATCH_EXACT,
} Match;

struct Field
{
	Field *parent;
	const char *path;
	Bytes name; /* UTF-8 */
	Bytes folded;
	int index;      /* the name as an array subscript, or -1 */
	List *children; /* by folded name */
	List *reserved; /* those of them that nothing reads */
	bool last_wins;
	FieldLoader load;
	void *load_arg;

	/* Records mostly keep their order, so the sibling that came next last time is tried first. */
	Field *likely_next;
	Field *likely_first;

	/* About the present document. */
	bool loaded;
	bool children_matched;
	Match match;
	const Value *value;
	const Value *rival;     /* another member that matches as well */
	const Field *contender; /* another name that the member matches as well */
	const Value *container; /* the value, or what its text holds */
	List *unwanted;
};

Bytes
field_fold(Bytes name, char buffer[MAX_FOLDED_NAME])
{
	int len = 0;

	if (name.len > MAX_FOLDED_NAME)
		return name;
	for (int i = 0; i < name.len; i++)
		if (name.data[i] != '_' && name.data[i] != '-' && name.data[i] != ' ')
			buffer[len++] = pg_ascii_tolower(name.data[i]);
	return (Bytes){buffer, len};
}

/* The position of the first child whose folded name is not below this one. */
static int
search_children(const Field *parent, Bytes folded)
{
	int low = 0;
	int high = list_length(parent->children);

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (bytes_compare(((Field *) list_nth(parent->children, middle))->folded, folded) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

Field *
field_root(const char *path, FieldLoader load, void *arg)
{
	Field *root = palloc0(sizeof(Field));

	root->path = path;
	root->load = load;
	root->load_arg = arg;
	return root;
}

static char *
child_path(const Field *parent, const char *name)
{
	StringInfoData path;
	bool plain = name[0] != '\0' && strpbrk(name, ".\"[] =<>!(),'") == NULL;

	initStringInfo(&path);
	appendStringInfo(&path, plain ? "%s." : "%s.\"", parent->path);
	for (const char *c = name; *c != '\0'; c++)
		appendStringInfo(&path, *c == '"' ? "\"%c" : "%c", *c);
	appendStringInfoString(&path, plain ? "" : "\"");
	return path.data;
}

Field *
field_child(Field *parent, const char *name)
{
	int len = strlen(name);
	Bytes utf8 = bytes_from_server(pstrdup(name), len);
	char buffer[MAX_FOLDED_NAME];
	Field *child;
	ListCell *cell;

	foreach (cell, parent->children)
		if (bytes_compare(((Field *) lfirst(cell))->name, utf8) == 0)
			return lfirst(cell);

	child = palloc0(sizeof(Field));
	child->parent = parent;
	child->path = child_path(parent, name);
	child->name = utf8;
	child->folded = bytes_copy(field_fold(utf8, buffer));
	child->index =
		len > 0 && len < 10 && strspn(name, "0123456789") == len ? pg_strtoint32(name) : -1;
	parent->children =
		list_insert_nth(parent->children, search_children(parent, child->folded), child);
	return child;
}

void
field_reserve(Field *parent, const char *name)
{
	int known = list_length(parent->children);
	Field *child = field_child(parent, name);

	if (list_length(parent->children) > known)
		parent->reserved = lappend(parent->reserved, child);
}

void
field_let_last_win(Field *parent)
{
	parent->last_wins = true;
}

void
field_reset(Field *root)
{
	root->loaded = false;
	root->children_matched = false;
}

static inline void
take_member(Field *child, const Value *member, Match match)
{
	if (match > child->match || (match == child->match && child->parent->last_wins))
	{
		child->match = match;
		child->value = member;
		child->rival = NULL;
		child->contender = NULL;
	}
	else if (match == child->match &&
			 (member->kind != child->value->kind || value_lacks_text(member) ||
			  member->len != child->value->len ||
			  memcmp(member->text, child->value->text, member->len) != 0))
		child->rival = member;
}

/* Returns the child that has just the member's name, if there is one. */
static Field *
match_member(Field *parent, const Value *member, List **loose)
{
	char buffer[MAX_FOLDED_NAME];
	Bytes name = {member->name, member->name_len};
	Bytes folded = field_fold(name, buffer);
	int first = search_children(parent, folded);
	int end;

	for (end = first; end < list_length(parent->children); end++)
	{
		Field *child = list_nth(parent->children, end);

		if (bytes_compare(child->folded, folded) != 0)
			break;
		if (bytes_compare(child->name, name) == 0)
			return child;
	}
	for (int i = first; i < end; i++)
	{
		Field *child = list_nth(parent->children, i);

		take_member(child, member, MATCH_LOOSE);
		if (child->match == MATCH_LOOSE && end - first > 1)
			child->contender = list_nth(parent->children, i == first ? first + 1 : first);
	}
	if (first == end)
		parent->unwanted = lappend(parent->unwanted, (Value *) member);
	else
		*loose = lappend(*loose, (Value *) member);
	return NULL;
}

/* Have all the children that the member matches loosely got a member of just their name? */
static bool
is_passed_over(const Field *parent, const Value *member)
{
	char buffer[MAX_FOLDED_NAME];
	Bytes folded = field_fold((Bytes){member->name, member->name_len}, buffer);
	ListCell *cell;

	for_each_from (cell, parent->children, search_children(parent, folded))
	{
		if (bytes_compare(((Field *) lfirst(cell))->folded, folded) != 0)
			break;
		if (((Field *) lfirst(cell))->match != MATCH_EXACT)
			return false;
	}
	return true;
}

static void
match_members(Field *parent)
{
	Field **likely = &parent->likely_first;
	List *loose = NIL;
	ListCell *cell;

	for_each_child (member, parent->container)
	{
		Field *child = *likely;

		if (child == NULL || !value_is_named(member, child->name))
			child = match_member(parent, member, &loose);
		if (child == NULL)
			continue;
		take_member(child, member, MATCH_EXACT);
		*likely = child;
		likely = &child->likely_next;
	}
	foreach (cell, loose)
		if (is_passed_over(parent, lfirst(cell)))
			parent->unwanted = lappend(parent->unwanted, lfirst(cell));
}

static void
match_elements(Field *parent)
{
	ListCell *cell;

	foreach (cell, parent->children)
	{
		Field *child = lfirst(cell);
		int index = 0;

		for_each_child (element, parent->container)
		{
			if (index == child->index)
				take_member(child, element, MATCH_EXACT);
			if (index++ >= child->index)
				break;
		}
	}
}

/* A path may lead into JSON that was encoded twice, or that a header holds. */
static const Value *
open_container(const Value *value)
{
	for (int layers = 0; value != NULL && layers < 3; layers++)
	{
		if (value_is_container(value))
			return value;
		if (value->kind != VALUE_STRING && value->kind != VALUE_BYTES)
			break;
		value = json_try_parse((Bytes){value->text, value->len});
	}
	return NULL;
}

static void
match_children(Field *parent)
{
	ListCell *cell;

	parent->container = open_container(field_value(parent));
	parent->unwanted = NIL;
	foreach (cell, parent->children)
	{
		Field *child = lfirst(cell);

		child->children_matched = false;
		child->match = MATCH_NONE;
		child->value = child->rival = NULL;
		child->contender = NULL;
	}
	if (parent->container != NULL && parent->container->kind == VALUE_OBJECT)
		match_members(parent);
	else if (parent->container != NULL)
		match_elements(parent);
	parent->children_matched = true;
}

static inline void
ensure_children_matched(Field *field)
{
	if (field->parent != NULL)
		ensure_children_matched(field->parent);
	if (!field->children_matched)
		match_children(field);
}

pg_noreturn static void
report_ambiguity(const Field *field)
{
	char *name = excerpt(field->value->name, field->value->name_len);

	if (field->rival != NULL && field->match == MATCH_EXACT)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_JSON_OBJECT_KEY_VALUE),
				errmsg("field %s is repeated, with different values", field->path));
	ereport(ERROR, errcode(ERRCODE_DUPLICATE_JSON_OBJECT_KEY_VALUE),
			errmsg("field %s is ambiguous", field->path),
			field->rival != NULL
				? errdetail("Both \"%s\" and \"%s\" could be meant.", name,
							excerpt(field->rival->name, field->rival->name_len))
				: errdetail("\"%s\" could also be %s.", name, field->contender->path),
			errhint("Give the exact path in the sink's columns."));
}

const Value *
field_value(Field *field)
{
	if (field->parent != NULL)
		ensure_children_matched(field->parent);
	else if (!field->loaded)
	{
		field->value = field->load(field->load_arg);
		field->loaded = true;
	}
	if (unlikely(field->rival != NULL || field->contender != NULL))
		report_ambiguity(field);
	return field->value;
}

void
field_check_reachable(Field *field)
{
	for (; field->parent != NULL; field = field->parent)
	{
		const Field *parent = field->parent;

		if (field_value(field) != NULL || value_is_null(parent->value))
			continue;
		if (parent->container == NULL ||
			(parent->container->kind == VALUE_ARRAY && field->index < 0))
			ereport(ERROR, errcode(ERRCODE_SQL_JSON_OBJECT_NOT_FOUND),
					errmsg("%s is %s, not an object", parent->path, value_kind_name(parent->value)),
					errdetail("So it has no %s.", field->path));
	}
}

List *
field_unwanted(Field *field)
{
	ensure_children_matched(field);
	return field->unwanted;
}

List *
field_unread(Field *field)
{
	List *unread = field_unwanted(field);
	ListCell *cell;

	foreach (cell, field->reserved)
		if (((Field *) lfirst(cell))->value != NULL)
			unread = lappend(unread == field->unwanted ? list_copy(unread) : unread,
							 (Value *) ((Field *) lfirst(cell))->value);
	return unread;
}

List *
field_members(Field *field)
{
	List *members = NIL;

	ensure_children_matched(field);
	if (field->container != NULL && field->container->kind == VALUE_OBJECT)
		for_each_child (member, field->container)
			members = lappend(members, (Value *) member);
	return members;
}

Field *
field_first_absent(Field *field)
{
	while (field->parent != NULL && field_value(field->parent) == NULL)
		field = field->parent;
	return field;
}

bool
field_names_match(Bytes a, Bytes b)
{
	char buffers[2][MAX_FOLDED_NAME];

	return bytes_compare(field_fold(a, buffers[0]), field_fold(b, buffers[1])) == 0;
}

const char *
field_path(const Field *field)
{
	return field->path;
}

const char *
field_name(const Field *field)
{
	return field->parent ? bytes_to_server(field->name) : NULL;
}

const Field *
field_top(const Field *field)
{
	while (field->parent != NULL)
		field = field->parent;
	return field;
}

Field *
field_parent(const Field *field)
{
	return field->parent;
}

Bytes
field_utf8_name(const Field *field)
{
	return field->name;
}

/* It goes by their paths, since an envelope's root is in no tree but its own. */
bool
field_is_within(const Field *field, const Field *outer)
{
	size_t len = strlen(outer->path);

	return strncmp(field->path, outer->path, len) == 0 &&
		   (field->path[len] == '\0' || field->path[len] == '.');
}

char *
field_member_path(const Field *field, const Value *member)
{
	return child_path(field, excerpt(member->name, member->name_len));
}
