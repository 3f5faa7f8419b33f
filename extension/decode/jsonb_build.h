/*
 * jsonb_build.h
 *		Adds a C string to a jsonb value that is being built.
 */
#ifndef LWW_JSONB_BUILD_H
#define LWW_JSONB_BUILD_H

#include "utils/jsonb.h"

/* NULL gives JSON's null.  The text is not copied, so it must last until the value is finished. */
static inline void
jsonb_push_text(JsonbParseState **builder, JsonbIteratorToken token, char *text)
{
	pushJsonbValue(builder, token,
				   text ? &(JsonbValue){.type = jbvString, .val.string = {strlen(text), text}}
						: &(JsonbValue){.type = jbvNull});
}

#endif
