/*
 * debezium_types.h
 *		Debezium's logical types that are sent as objects, rewritten as PostgreSQL's literals.
 */
#ifndef LWW_DEBEZIUM_TYPES_H
#define LWW_DEBEZIUM_TYPES_H

#include "decode/value.h"

/* A date, time, timestamp or duration that is given by its parts; NULL if it is none of these. */
extern const char *debezium_structured_time(const Value *value);

/* One of PostgreSQL's geometric types; NULL if the value is to be read as PostGIS's instead. */
extern const char *debezium_shape(const Value *value, Oid type);

#endif
