/*
 * sql_text.h
 *		Writes names as SQL.
 */
#ifndef LWW_SQL_TEXT_H
#define LWW_SQL_TEXT_H

#include "nodes/pg_list.h"

/* A List of names, quoted and with commas between. */
extern char *names_to_sql(List *names);

/* Qualified with its schema. */
extern char *table_to_sql(Oid relid);

#endif
