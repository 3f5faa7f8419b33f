/*
 * shard.c
 *		The keys that belong on this server, by the hash of PostgreSQL's own partitioning.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "partitioning/partbounds.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "map/shard.h"

typedef struct Fraction
{
	int remainder;
	int modulus;
} Fraction;

struct Shard
{
	const Layout *layout;
	Fraction fraction;
	FmgrInfo hashes[INDEX_MAX_KEYS];
	Oid collations[INDEX_MAX_KEYS];
};

static bool
take_number(const char **at, char follower, int *number)
{
	size_t digits = strspn(*at, "0123456789");

	if (digits == 0 || digits > 9 || (*at)[digits] != follower)
		return false;
	*number = strtol(*at, NULL, 10);
	*at += digits + 1;
	return true;
}

static Fraction
parse_fraction(const char *setting)
{
	Fraction fraction = {0, 1};
	const char *at = setting;

	if (setting != NULL &&
		!(take_number(&at, '/', &fraction.remainder) && take_number(&at, '\0', &fraction.modulus) &&
		  fraction.remainder < fraction.modulus))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid shard \"%s\"", setting),
				errhint("Write it as 'remainder/modulus'. Two servers have '0/2' and '1/2'."));
	return fraction;
}

static bool
holds_enum(Oid type)
{
	TupleDesc fields;
	bool holds = false;

	type = getBaseType(type);
	if (type_is_array(type))
		return holds_enum(get_element_type(type));
	if (type_is_multirange(type))
		return holds_enum(get_multirange_range(type));
	if (type_is_range(type))
		return holds_enum(get_range_subtype(type));
	if (get_typtype(type) != TYPTYPE_COMPOSITE)
		return type_is_enum(type);
	fields = lookup_rowtype_tupdesc_copy(type, -1);
	for (int i = 0; i < fields->natts; i++)
		holds |= !TupleDescAttr(fields, i)->attisdropped &&
				 holds_enum(TupleDescAttr(fields, i)->atttypid);
	return holds;
}

Shard *
shard_compile(const Layout *layout, const char *setting)
{
	Shard *shard;

	if (setting == NULL)
		return NULL;
	shard = palloc(sizeof(Shard));
	shard->layout = layout;
	shard->fraction = parse_fraction(setting);
	for (int i = 0; i < layout->nkeys; i++)
	{
		const SortColumn *key = &layout->keys[i];
		Oid hash = lookup_type_cache(key->type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_EXTENDED_PROC)
					   ->hash_extended_proc;

		if (!OidIsValid(hash))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
					errmsg("cannot shard by column \"%s\", since type %s has no hash function",
						   layout_name(layout, key->column), format_type_be(key->type)));
		if (holds_enum(key->type))
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot shard by column \"%s\", since it holds an enum",
					   layout_name(layout, key->column)),
				errdetail(
					"An enum hashes differently on each server, so some keys would be on none."),
				errhint("Use text for it."));
		fmgr_info(hash, &shard->hashes[i]);
		shard->collations[i] = key->collation;
	}
	return shard;
}

bool
shard_has(const Shard *shard, const Row *key)
{
	bool nulls[INDEX_MAX_KEYS] = {0};
	Datum values[INDEX_MAX_KEYS];
	uint64 hash;

	if (shard == NULL)
		return true;
	for (int i = 0; i < shard->layout->nkeys; i++)
		values[i] = key->values[shard->layout->keys[i].column];
	hash = compute_partition_hash_value(shard->layout->nkeys, (FmgrInfo *) shard->hashes,
										(Oid *) shard->collations, values, nulls);
	return hash % shard->fraction.modulus == shard->fraction.remainder;
}

bool
shard_is_within(const char *inner_setting, const char *outer_setting)
{
	Fraction inner = parse_fraction(inner_setting);
	Fraction outer = parse_fraction(outer_setting);

	return inner.modulus % outer.modulus == 0 && inner.remainder % outer.modulus == outer.remainder;
}
