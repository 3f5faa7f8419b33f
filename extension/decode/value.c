/*
 * value.c
 *		Making Values, and looking into them.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "decode/decode.h"

#define EXCERPT_BYTES 60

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

char *
excerpt(const char *text, int len)
{
	int shown = Min(len, EXCERPT_BYTES);
	StringInfoData result;
	char *converted;

	while (shown > 0 && shown < len && (text[shown] & 0xC0) == 0x80)
		shown--;
	converted = bytes_to_server((Bytes){text, shown});

	initStringInfo(&result);
	if (converted != NULL)
		appendStringInfoString(&result, converted);
	for (int i = 0; converted == NULL && i < shown; i++)
		appendStringInfo(&result, text[i] >= ' ' && text[i] <= '~' ? "%c" : "\\x%02x",
						 (unsigned char) text[i]);
	if (shown < len)
		appendStringInfoString(&result, "...");
	return result.data;
}
