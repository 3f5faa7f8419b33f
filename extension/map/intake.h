/*
 * intake.h
 *		What a sink reads of its records, and what it has been told to ignore.
 */
#ifndef LWW_INTAKE_H
#define LWW_INTAKE_H

#include "map/column_map.h"

/* All that the checks of a record need to know.  It lasts as long as the Mapping. */
typedef struct Intake
{
	const Layout *layout;
	Paths *paths;
	const Envelope *envelope;
	const ColumnMap *maps;
	const char *sink_name;
	List *ignore_fields; /* the setting */
	List *ignored;       /* the Fields that it names */
} Intake;

extern Intake *intake_create(const Sink *sink, const Layout *layout, Paths *paths,
							 const Envelope *envelope, const ColumnMap *maps);

/* Keeps the fields that have columns' names from counting as new.  All paths have been parsed. */
extern void intake_reserve_columns(const Intake *intake);

/* Does a column take the field, or has the user said to ignore it? */
extern bool intake_covers(const Intake *intake, const Field *field);

/* These give the statement that changes a setting, or that adds to ignore_fields, for a hint. */
extern char *statement_to_set(const Intake *intake, const char *setting, const char *value);
extern char *statement_to_ignore(const Intake *intake, const char *entry);
extern char *statement_to_ignore_member(const Intake *intake, const Field *parent,
										const Value *member);

#define for_each_map(map, intake)                                                                  \
	for (const ColumnMap *(map) = (intake)->maps;                                                  \
		 (map) < (intake)->maps + (intake)->layout->nmapped; (map)++)

#define map_role(intake, map) ((intake)->layout->columns[(map)->column].role)
#define map_name(intake, map) layout_name((intake)->layout, (map)->column)

#endif
