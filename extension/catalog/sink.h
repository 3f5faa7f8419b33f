/*
 * sink.h
 *		A sink's configuration and run state.
 *
 * Whoever applies records holds the sink's lock in share mode, and whoever changes it holds it
 * exclusively.  So once a change has committed, no batch made under the old settings can.
 */
#ifndef LWW_SINK_H
#define LWW_SINK_H

#include "fmgr.h"
#include "storage/lockdefs.h"
#include "utils/jsonb.h"

#include "catalog/setting.h"
#include "catalog/target.h"

/* The field that each kind of setting has.  A setting that is null is NULL, NIL or 0. */
#define SETTING_TEXT char *
#define SETTING_TEXTS List *
#define SETTING_JSONB Jsonb *
#define SETTING_BOOLEAN NullableDatum
#define SETTING_INT int32
#define SETTING_BIGINT int64
#define SETTING_INTERVAL int64 /* in microseconds */
#define SETTING_CHOICE int     /* the value of its enum */

/* A copy, in the caller's memory context. */
typedef struct Sink
{
	int32 id;
	int64 revision; /* new with every change, seek, pause and failure */
	char *name;
	Oid owner;
	Target target;
	bool paused;
	char *failure;

#define SETTING(name, kind, ...) SETTING_##kind name;
#include "catalog/setting_list.h"
#undef SETTING
} Sink;

/* NULL if there is no such sink.  Checks no privileges. */
extern Sink *sink_by_id(int32 id, LOCKMODE mode);

/* The sink that a function's first argument names.  It checks no privileges, and locks nothing. */
extern Sink *sink_named_in_call(FunctionCallInfo fcinfo);

/* Has the current user the privileges of its owner? */
extern bool sink_is_callers(const Sink *sink);

/* The named sink, locked, which must be the caller's. */
extern Sink *sink_from_call(FunctionCallInfo fcinfo, LOCKMODE mode);

/* These lock nothing.  A running sink has topics, and is not paused or failed. */
extern List *sinks_running(void);
extern List *sinks_of_target(int32 target_id);

/* Each of these gives the sink a new revision, which makes its workers drop what they have read. */
extern void sink_touch(const Sink *sink);
extern void sink_set_paused(const Sink *sink, bool paused);
extern void sink_set_failed(const Sink *sink, const char *failure);

/* Raises, with the hint if there is one, if no worker feeds the sink. */
extern void sink_check_has_topics(const Sink *sink, const char *hint);

/* Tells the workers, if they are loaded, to look at this owner's sinks after commit. */
extern void (*sink_changed_hook)(Oid owner);

/* A sink without topics has a worker only while records wait, and must ask for it. */
extern void sink_call_worker(const Sink *sink);

/* Has this transaction changed the sink?  No worker can see that yet. */
extern bool sink_is_uncommitted(const Sink *sink);

#endif
