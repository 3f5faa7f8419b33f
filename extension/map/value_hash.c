/*
 * value_hash.c
 *		Hashes values by what they say, however they were spelt.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "fault.h"
#include "map/value_hash.h"

typedef struct Parsing
{
	const char *text;
	Jsonb *json;
} Parsing;

static uint64
add_bytes(uint64 hash, const void *bytes, int len)
{
	return hash_bytes_extended(bytes, len, hash);
}

static uint64
add_integer(uint64 hash, int64 number)
{
	return add_bytes(hash, &number, sizeof(number));
}

uint64
hash_add_text(uint64 hash, const char *text)
{
	return add_bytes(hash, text != NULL ? text : "", text != NULL ? strlen(text) : 0);
}

static uint64
add_jsonb(uint64 hash, Jsonb *json)
{
	JsonbIterator *iterator = JsonbIteratorInit(&json->root);
	JsonbValue value;

	for (JsonbIteratorToken token;
		 (token = JsonbIteratorNext(&iterator, &value, false)) != WJB_DONE;)
	{
		hash = add_integer(hash, token);
		if (token != WJB_KEY && token != WJB_VALUE && token != WJB_ELEM)
			continue;
		hash = add_integer(hash, value.type);
		if (value.type == jbvString)
			hash = add_bytes(hash, value.val.string.val, value.val.string.len);
		else if (value.type == jbvNumeric)
			hash = hash_add_text(hash, numeric_normalize(value.val.numeric));
		else if (value.type == jbvBool)
			hash = add_integer(hash, value.val.boolean);
	}
	return hash;
}

static void
parse_json(void *arg)
{
	Parsing *parsing = arg;

	parsing->json = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(parsing->text)));
}

/* An object or an array gets into a column of text just as its producer has spelt it. */
static uint64
add_text_or_json(uint64 hash, const char *text, bool is_json)
{
	Parsing parsing = {text};

	if ((is_json || text[0] == '{' || text[0] == '[') && try_reading(parse_json, &parsing))
		return add_jsonb(hash, parsing.json);
	return hash_add_text(hash, text);
}

static uint64
add_array(uint64 hash, ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	Oid type = getBaseType(ARR_ELEMTYPE(array));
	NullableDatum element;

	check_stack_depth();
	hash = add_bytes(hash, ARR_DIMS(array), ARR_NDIM(array) * sizeof(int));
	while (array_iterate(iterator, &element.value, &element.isnull))
		hash = hash_add_value(hash, type, element);
	array_free_iterator(iterator);
	return hash;
}

/* Integers of all sizes agree, so that a key keeps its hash when its column is widened. */
static uint64
add_scalar(uint64 hash, Oid type, Datum value)
{
	Oid output;

	switch (type)
	{
		case INT2OID:
			return add_integer(hash, DatumGetInt16(value));
		case INT4OID:
		case DATEOID:
			return add_integer(hash, DatumGetInt32(value));
		case INT8OID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return add_integer(hash, DatumGetInt64(value));
		case NUMERICOID:
			return hash_add_text(hash, numeric_normalize(DatumGetNumeric(value)));
		case JSONBOID:
			return add_jsonb(hash, DatumGetJsonbP(value));
		default:
			getTypeOutputInfo(type, &output, &(bool){false});
			return hash_add_text(hash, OidOutputFunctionCall(output, value));
	}
}

uint64
hash_add_value(uint64 hash, Oid type, NullableDatum value)
{
	if (value.isnull)
		return ~add_integer(hash, 0);
	if (type == TEXTOID || type == VARCHAROID || type == JSONOID)
		return add_text_or_json(hash, TextDatumGetCString(value.value), type == JSONOID);
	if (type_is_array(type))
		return add_array(hash, DatumGetArrayTypeP(value.value));
	return add_scalar(hash, type, value.value);
}

/* Only a type like citext, or a collation that ignores case, knows which of its keys are equal. */
static FmgrInfo *
find_own_hash(const SortColumn *key)
{
	TypeCacheEntry *type;

	if (key->type < FirstGenbkiObjectId &&
		(!OidIsValid(key->collation) || get_collation_isdeterministic(key->collation)))
		return NULL;
	type = lookup_type_cache(key->type, TYPECACHE_HASH_EXTENDED_PROC_FINFO);
	return type->typtype == TYPTYPE_BASE && !type_is_array(key->type) &&
				   OidIsValid(type->hash_extended_proc)
			   ? &type->hash_extended_proc_finfo
			   : NULL;
}

uint64
hash_of_key(const Layout *layout, const Row *key)
{
	uint64 hash = 0;

	for (const SortColumn *sort = layout->keys; sort < layout->keys + layout->nkeys; sort++)
	{
		FmgrInfo *own = find_own_hash(sort);
		Datum value = key->values[sort->column];

		hash = own != NULL ? DatumGetUInt64(FunctionCall2Coll(own, sort->collation, value,
															  UInt64GetDatum(hash)))
						   : add_scalar(hash, sort->type, value);
	}
	return hash;
}
