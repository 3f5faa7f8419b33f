/*
 * content.h
 *		What makes two deltas with one number, or two events with one id, the same record.
 *
 * A record's content is the values that it gives its columns, leaving out those that tell where and
 * when it was delivered.  Values are only comparable if they were made in the same way, so each
 * column has a "recipe": a hash of its type and of all the settings by which it is read.
 */
#ifndef LWW_CONTENT_H
#define LWW_CONTENT_H

#include "rule/plan.h"

typedef struct ContentColumn
{
	int column;
	int32 recipe;
	Oid type; /* with domains left out */
} ContentColumn;

typedef struct Content
{
	int32 id; /* a hash of the recipes, and never 0 */
	int ncolumns;
	ContentColumn *columns;
} Content;

/* By the sink's present settings. */
extern Content *content_of_plan(const SinkPlan *plan);

/* The recipe of the Layout's nth mapped column, whether that is content or not. */
extern int32 content_recipe(const SinkPlan *plan, int nth);

/* The recipes of its columns, as an int[]. */
extern Arg content_recipes(const Content *content);

/* Is the column's recipe in that int[]? */
extern bool content_column_is_in(const ContentColumn *column, Datum recipes);

/* The caller has pinned the settings for conversion. */
extern uint64 content_hash_column(const ContentColumn *column, NullableDatum value);

#endif
