/*
 * compat.h
 *		Makes PostgreSQL 15, 16 and 17 look like 18.  No other file asks for the server's version.
 *
 * A function that has gained an argument is wrapped in a macro of its own name, so this header
 * first includes those that declare them.
 */
#ifndef LWW_COMPAT_H
#define LWW_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "lww_sink needs PostgreSQL 15, 16, 17 or 18"
#endif

#include "common/base64.h"

#if PG_VERSION_NUM < 180000
#define pg_noreturn _Noreturn
#define pg_b64_encode(bytes, len, text, room) pg_b64_encode((const char *) (bytes), len, text, room)
#define pg_b64_decode(text, len, bytes, room) pg_b64_decode(text, len, (char *) (bytes), room)
#endif

#ifndef FRONTEND

#include "access/attmap.h"
#include "access/genam.h"
#include "access/tableam.h"
#include "commands/defrem.h"
#include "common/string.h"
#include "executor/executor.h"
#include "lib/dshash.h"
#include "storage/lock.h"
#include "utils/acl.h"
#include "utils/regproc.h"
#include "utils/relcache.h"
#include "utils/wait_event.h"

#if PG_VERSION_NUM < 180000
#define index_beginscan(table, index, snapshot, instrument, nkeys, norderbys)                      \
	index_beginscan(table, index, snapshot, nkeys, norderbys)
#define RelationGetPrimaryKeyIndex(table, deferrable_ok) RelationGetPrimaryKeyIndex(table)
#endif

#if PG_VERSION_NUM < 170000
#define LockHeldByMe(tag, mode, or_stronger) LockHeldByMe(tag, mode)
#define WaitEventExtensionNew(name) PG_WAIT_EXTENSION
#define DSHASH_PLAIN_KEYS .compare_function = dshash_memcmp, .hash_function = dshash_memhash
#else
#define DSHASH_PLAIN_KEYS                                                                          \
	.compare_function = dshash_memcmp, .hash_function = dshash_memhash,                            \
	.copy_function = dshash_memcpy
#endif

#if PG_VERSION_NUM < 160000
#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"

typedef bool TU_UpdateIndexes;
#define TU_None false
#define TU_Summarizing (-1) /* never the result of an update */

#define ExecInsertIndexTuples(result, slot, estate, update, no_error, conflict, arbiters,          \
							  only_summarizing)                                                    \
	ExecInsertIndexTuples(result, slot, estate, update, no_error, conflict, arbiters)
#define DefineIndex(table, statement, index, parent, constraint, total_parts, ...)                 \
	DefineIndex(table, statement, index, parent, constraint, __VA_ARGS__)
#define build_attrmap_by_name(from, to, missing_ok) build_attrmap_by_name(from, to)
#define stringToQualifiedNameList(string, escontext) stringToQualifiedNameList(string)
#define member_can_set_role is_member_of_role
#define check_can_set_role check_is_member_of_role

/* These two are for the catalogs that we ask about. */
static inline bool
object_ownercheck(Oid catalog, Oid object, Oid role)
{
	return catalog == RelationRelationId ? pg_class_ownercheck(object, role)
										 : pg_database_ownercheck(object, role);
}

static inline AclResult
object_aclcheck(Oid catalog, Oid object, Oid role, AclMode mode)
{
	if (catalog == ProcedureRelationId)
		return pg_proc_aclcheck(object, role, mode);
	if (catalog == NamespaceRelationId)
		return pg_namespace_aclcheck(object, role, mode);
	return pg_foreign_server_aclcheck(object, role, mode);
}

static inline char *
clean_ascii_copy(const char *text, int flags)
{
	char *copy = pstrdup(text);

	pg_clean_ascii(copy);
	return copy;
}
#define pg_clean_ascii clean_ascii_copy
#else
#include "varatt.h"
#endif

#endif /* FRONTEND */
#endif
