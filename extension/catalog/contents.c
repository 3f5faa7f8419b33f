/*
 * contents.c
 *		Copies and removes a target's rows of lww.content and lww.digest_chunk.
 */
#include "postgres.h"

#include "catalog/contents.h"

bool
contents_exist(const Target *target)
{
	return catalog_query("SELECT FROM lww.content WHERE target_id = $1 LIMIT 1",
						 arg_int4(target->id))
			   .count > 0;
}

void
contents_copy(const Target *old, const Target *heir)
{
	if (contents_exist(heir))
		return;
	catalog_query(
		"INSERT INTO lww.content (target_id, sink_id, id, recipes, rewritten)"
		" SELECT $2, sink_id, id, recipes, rewritten FROM lww.content WHERE target_id = $1 ORDER BY number",
		arg_int4(old->id), arg_int4(heir->id));
	catalog_query(
		"INSERT INTO lww.digest_chunk SELECT $2, key_hash, chunk, written_at, digests FROM lww.digest_chunk WHERE target_id = $1",
		arg_int4(old->id), arg_int4(heir->id));
}

void
contents_remove(const Target *target)
{
	catalog_query("DELETE FROM lww.digest_chunk WHERE target_id = $1", arg_int4(target->id));
	catalog_query("DELETE FROM lww.content WHERE target_id = $1", arg_int4(target->id));
}
