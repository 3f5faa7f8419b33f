/*
 * path.h
 *		The parts of a record that a path can start from, and the syntax of paths.
 */
#ifndef LWW_PATH_H
#define LWW_PATH_H

#include "decode/field.h"

typedef enum Part
{
	PART_VALUE,
	PART_KEY,
	PART_HEADER,
	PART_TOPIC,
	PART_PARTITION,
	PART_OFFSET,
	PART_TIMESTAMP,
	PART_COUNT
} Part;

typedef struct Paths
{
	Field *roots[PART_COUNT];
	const Decoder *value_decoder;
	const Decoder *key_decoder;
	const Record *record;
} Paths;

extern Paths *paths_create(const Decoder *value_decoder);

/* From now on fields have this record's values, decoded into the then current memory context. */
extern void paths_begin_record(Paths *paths, const Record *record, const Decoder *key_decoder);

/* The type that the value's schema gives to a member within it; invalid if there is none. */
extern Oid paths_type_of(Paths *paths, const Value *member);

/* Reads a path from the start of a text, and moves the cursor past it. */
extern Field *path_scan(Paths *paths, const char **cursor);

/* Reads a text that is one path. */
extern Field *path_parse(Paths *paths, const char *text);

/* Reads text between quotes, in which a doubled quote stands for one.  NULL if it never ends. */
extern char *scan_quoted(const char **cursor);

#endif
