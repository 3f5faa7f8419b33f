/*
 * format.h
 *		What a format provides.
 *
 * A format is a file that defines one of these, and a line in the list in decode.c.
 */
#ifndef LWW_FORMAT_H
#define LWW_FORMAT_H

#include "decode/schema.h"

typedef struct Format
{
	const char *name; /* in the settings "format" and "key_format" */
	bool is_only_for_keys;

	/* A key that names a schema is read by that, if the sink's values have schemas. */
	bool borrows_schemas;

	/*
	 * Reads bytes that name no schema, and raises a data exception if they are bad.  "what" is
	 * "value" or "key", for messages.  NULL if the format cannot do without a schema.
	 */
	const Value *(*decode)(Bytes bytes, const char *what);

	/* As a WriterSchema's "fields", for bytes that carry their own schema.  May be NULL. */
	List *(*fields)(Bytes bytes, List *path);

	/*
	 * Compiles a schema from a List of Bytes: the texts that it refers to, and last its own.  The
	 * result is in the current memory context.  A schema that cannot be used raises a data
	 * exception.  NULL if the format has no schemas.
	 */
	const WriterSchema *(*compile)(List *texts);

	/* Can its schemas import the files that are given in the setting "schemas"? */
	bool imports_files;

	/* What a registry calls the type of its schemas; NULL if registries have none. */
	const char *registry_type;

	/* Does a schema whose type a registry has left out look like one of these?  May be NULL. */
	bool (*recognizes_schema)(Bytes text);
} Format;

/* Can its records be read only by a schema that the sink or a registry supplies? */
#define format_needs_schemas(format) ((format)->decode == NULL)

#endif
