/*
 * reading.h
 *		What a sink reads of its records, and what it has been told to ignore.
 */
#ifndef LWW_READING_H
#define LWW_READING_H

#include "map/column_map.h"

/* All that the checks of a record need to know.  It lasts as long as the Mapping. */
typedef struct Reading
{
	const Layout *layout;
	Paths *paths;
	const Envelope *envelope;
	const ColumnMap *maps;
	const char *sink_name;
	List *ignore_fields; /* the setting */
	List *ignored;       /* the Fields that it names */
} Reading;

extern Reading *reading_create(const Sink *sink, const Layout *layout, Paths *paths,
							   const Envelope *envelope, const ColumnMap *maps);

/* Keeps the fields that have columns' names from counting as new.  All paths have been parsed. */
extern void reading_reserve_columns(const Reading *reading);

/* Does a column take the field, or has the user said to ignore it? */
extern bool reading_covers(const Reading *reading, const Field *field);

/* These give the statement that changes a setting, or that adds to ignore_fields, for a hint. */
extern char *statement_to_set(const Reading *reading, const char *setting, const char *value);
extern char *statement_to_ignore(const Reading *reading, const char *entry);
extern char *statement_to_ignore_member(const Reading *reading, const Field *parent,
										const Value *member);

#define for_each_map(map, reading)                                                                 \
	for (const ColumnMap *(map) = (reading)->maps;                                                 \
		 (map) < (reading)->maps + (reading)->layout->nmapped; (map)++)

#define map_role(reading, map) ((reading)->layout->columns[(map)->column].role)
#define map_name(reading, map) layout_name((reading)->layout, (map)->column)

#endif
