/*
 * registry.h
 *		Fetches the texts of schemas from a registry with Confluent's interface.
 *
 * A registry that is down, or refuses us, raises a connection error, which parks no record.
 */
#ifndef LWW_REGISTRY_H
#define LWW_REGISTRY_H

#include "nodes/pg_list.h"

#include "decode/frame.h"

#define REGISTRY_OPTION(name) ("schema.registry." name)

typedef struct Registry Registry;

typedef struct FetchedSchema
{
	List *texts;      /* Bytes: its references, then itself; NIL if the id is unknown */
	const char *type; /* "AVRO", "PROTOBUF" or "JSON"; NULL if it does not say */
} FetchedSchema;

/*
 * The options must include the registry's URL.  Raises if a TLS or sign-in option would be ignored.
 * The result lasts as long as the current memory context.
 */
extern Registry *registry_open(const char *server, List *options);
extern FetchedSchema registry_fetch(Registry *registry, const SchemaId *id);

/* Raises if one of the registry's options cannot have this value. */
extern void registry_check_option(const char *name, const char *value);

#endif
