/*
 * value.c
 *		Makes Values, and looks into them.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "decode/value.h"

const Value *
value_make(ValueKind kind, const char *text, int len)
{
	Value *value = palloc(sizeof(Value) + len + 1);
	char *copy = (char *) (value + 1);

	memcpy(copy, text, len);
	copy[len] = '\0';
	*value = (Value){.text = copy, .len = len, .span = 1, .kind = kind};
	return value;
}

const Value *
value_from_integer(int64 number, Encoding encoding)
{
	char text[MAXINT8LEN + 1];
	Value *value = (Value *) value_make(VALUE_NUMBER, text, pg_lltoa(number, text));

	value->encoding = encoding;
	return value;
}

const char *
value_kind_name(const Value *value)
{
	static const char *const names[] = {
		[VALUE_NULL] = "null",
		[VALUE_BOOLEAN] = "a boolean",
		[VALUE_NUMBER] = "a number",
		[VALUE_STRING] = "a string",
		[VALUE_BYTES] = "plain text or bytes",
		[VALUE_ARRAY] = "an array",
		[VALUE_OBJECT] = "an object",
	};

	return names[value->kind];
}

const Value *
value_member(const Value *object, const char *name)
{
	Bytes wanted = {name, strlen(name)};

	if (object == NULL || object->kind != VALUE_OBJECT)
		return NULL;
	for_each_child (member, object)
		if (value_is_named(member, wanted))
			return member;
	return NULL;
}

const Value *
value_scalar_member(const Value *object, const char *name)
{
	const Value *member = value_member(object, name);

	if (value_is_null(member) || value_is_container(member))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("%s has no \"%s\"", excerpt(object->text, object->len), name));
	return member;
}

int
value_count_children(const Value *container)
{
	int count = 0;

	for_each_child (child, container)
		count++;
	return count;
}

bool
value_is_text(const Value *value, const char *text)
{
	return value != NULL && !value_is_container(value) && value->len == strlen(text) &&
		   memcmp(value->text, text, value->len) == 0;
}

void
value_refuse_depth(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("record's %s is nested too deeply", what),
			errdetail("The limit is %d levels.", VALUE_MAX_DEPTH));
}

void
value_refuse_count(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("record's %s has too many fields and elements", what),
			errdetail("The limit is %d.", VALUE_MAX_COUNT));
}
