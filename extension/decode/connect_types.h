/*
 * connect_types.h
 *		The types of Kafka Connect and Debezium, which their schemas name in JSON and in Avro alike.
 */
#ifndef LWW_CONNECT_TYPES_H
#define LWW_CONNECT_TYPES_H

#include "decode/schema.h"

/* Each sets "declared" and returns true if it knows the name, which may be NULL. */
extern bool connect_basic_type(const Value *name, DeclaredType *declared);
extern bool connect_logical_type(const Value *name, const Value *parameters,
								 DeclaredType *declared);

/* Reads a scale from a number or its text; SCALE_UNKNOWN if it is absent or out of range. */
extern int16 scale_from_value(const Value *value);

#endif
