/*
 * setting.c
 *		Settings that are one of a few words.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "catalog/setting.h"

int
setting_choice(const char *setting, const char *const *choices, const char *value)
{
	for (int i = 0; choices[i] != NULL; i++)
		if (strcmp(choices[i], value) == 0)
			return i;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s \"%s\" is not supported", setting, value),
			errhint("It can be %s.", choices_to_text(choices)));
}

char *
choices_to_text(const char *const *choices)
{
	StringInfoData text;

	initStringInfo(&text);
	for (; *choices != NULL; choices++)
		appendStringInfo(&text, "%s\"%s\"", text.len > 0 ? " or " : "", *choices);
	return text.data;
}
