/*
 * schema.c
 *		What the compilers of schemas share.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "decode/schema.h"

List *
schema_add_field(List *fields, Bytes name, Oid type)
{
	SchemaField *field = palloc(sizeof(SchemaField));

	*field = (SchemaField){bytes_copy(name), type};
	return lappend(fields, field);
}

/* The lists within a list may differ in length, which PostgreSQL's arrays do not allow. */
Oid
schema_array_type(Oid element)
{
	Oid array = element != JSONBOID ? get_array_type(element) : InvalidOid;

	return OidIsValid(array) ? array : JSONBOID;
}
