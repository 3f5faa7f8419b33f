/*
 * new_fields.c
 *		The fields of records that no column takes.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/heap.h"
#include "catalog/pg_type.h"

#include "convert/encoding.h"
#include "map/new_fields.h"

/* Without a schema a number is numeric, so the type does not depend on which record is first. */
static Oid
type_for(Paths *paths, const Value *value)
{
	Oid type = paths_type_of(paths, value);

	if (OidIsValid(type) || value->kind == VALUE_NULL)
		return type;
	if (value->encoding != ENCODING_NONE)
		return encoding_natural_type(value->encoding);
	if (value_is_container(value))
		return JSONBOID;
	return value->kind == VALUE_BOOLEAN  ? BOOLOID
		   : value->kind == VALUE_NUMBER ? NUMERICOID
										 : TEXTOID;
}

static NewField *
find_field(NewFields *new_fields, const Value *member)
{
	for (int tried = 0; tried < list_length(new_fields->fields); tried++)
	{
		NewField *field;

		new_fields->next %= list_length(new_fields->fields);
		field = list_nth(new_fields->fields, new_fields->next++);
		if (value_is_named(member, field->utf8))
			return field;
	}
	return NULL;
}

static char *
name_for_column(const Value *member)
{
	char *name = bytes_to_server((Bytes){member->name, member->name_len});

	if (name == NULL || name[0] == '\0' || strlen(name) >= NAMEDATALEN ||
		SystemAttributeByName(name) != NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("field \"%s\" cannot be the name of a column",
					   excerpt(member->name, member->name_len)),
				errhint("Add a column of another name, and give its path in the sink's columns."));
	return name;
}

static NewField *
add_field(NewFields *new_fields, const Value *member)
{
	char *name = new_fields->policy == NEW_FIELD_ADD ? name_for_column(member)
													 : excerpt(member->name, member->name_len);
	MemoryContext outer = MemoryContextSwitchTo(new_fields->context);
	NewField *field = palloc(sizeof(NewField));

	*field = (NewField){bytes_copy((Bytes){member->name, member->name_len}), pstrdup(name)};
	new_fields->fields = lappend(new_fields->fields, field);
	new_fields->has_news = true;
	MemoryContextSwitchTo(outer);
	return field;
}

void
new_fields_note(NewFields *new_fields, Paths *paths, Field *root)
{
	int limit = new_fields->policy == NEW_FIELD_ADD ? MaxHeapAttributeNumber : MAX_NEW_FIELDS;
	const char *prefix = new_fields->own_prefix;
	ListCell *cell;

	foreach (cell, field_unwanted(root))
	{
		const Value *member = lfirst(cell);
		NewField *field;

		/* The envelope's fields are among the row's only where the row is the whole value. */
		if (prefix != NULL && member->name_len >= strlen(prefix) &&
			memcmp(member->name, prefix, strlen(prefix)) == 0 &&
			field_value(root) == field_value(paths->roots[PART_VALUE]))
			continue;
		if (new_fields->policy == NEW_FIELD_STOP)
			ereport(
				ERROR, errcode(ERRCODE_FDW_COLUMN_NAME_NOT_FOUND),
				errmsg("record has a new field, \"%s\"", excerpt(member->name, member->name_len)),
				errhint("Add a column for it or change on_new_field, and resume the sink."));
		field = find_field(new_fields, member);
		if (field == NULL && list_length(new_fields->fields) >= limit)
			return;
		if (field == NULL)
			field = add_field(new_fields, member);
		else if (OidIsValid(field->type) || member->kind == VALUE_NULL)
			continue;
		field->type = type_for(paths, member);
		new_fields->has_news = true;
	}
}
