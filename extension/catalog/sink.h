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

#include "catalog/target.h"

/* Each has at least one bucket. */
#define MAX_WORKERS 64

typedef enum SinkMode
{
	MODE_UPSERT,
	MODE_PATCH,
	MODE_SEQUENCE,
	MODE_APPEND,
} SinkMode;

typedef enum GapPolicy
{
	GAP_WAIT,
	GAP_SKIP,
	GAP_STOP,
} GapPolicy;

typedef enum NewFieldPolicy
{
	NEW_FIELD_IGNORE,
	NEW_FIELD_STOP,
	NEW_FIELD_ADD,
} NewFieldPolicy;

/* A copy, in the caller's memory context. */
typedef struct Sink
{
	int32 id;
	int64 revision; /* new with every change, seek, pause and failure */
	char *name;
	Oid owner;
	Target target;
	char *server;
	List *topics;
	Jsonb *columns;
	char *root;
	List *exclude;
	char *deleted_when;
	char *only_when;
	char *format;
	char *key_format;
	Jsonb *schemas;
	bool is_debezium;
	SinkMode mode;
	char *soft_delete;
	NewFieldPolicy on_new_field;
	bool stop_on_error;
	int64 max_parked;
	bool stop_on_offset_lost;
	int workers;
	char *shard;
	int64 first_sequence;
	GapPolicy on_gap;
	int64 max_buffered;
	char *merge_by;
	int64 merge_wait_us;
	bool paused;
	char *failure;
} Sink;

/* The words for each enum's values, up to a NULL. */
extern const char *const mode_names[];
extern const char *const gap_policy_names[];
extern const char *const new_field_policy_names[];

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

/* Each of these gives the sink a new revision, which retires the worker's feed. */
extern void sink_touch(const Sink *sink);
extern void sink_set_paused(const Sink *sink, bool paused);
extern void sink_set_failed(const Sink *sink, const char *failure);

/* Raises, with the hint if there is one, if no worker feeds the sink. */
extern void sink_check_has_topics(const Sink *sink, const char *hint);

/* Raises unless the sink keeps the greatest version of each key, as "what" needs. */
extern void sink_check_versioned(const Sink *sink, const char *what);

/* Tells the workers, if they are loaded, to look at this owner's sinks after commit. */
extern void (*sink_changed_hook)(Oid owner);

/* A sink without topics has a worker only while records wait, and must ask for it. */
extern void sink_call_worker(const Sink *sink);

/* Has this transaction changed the sink?  No worker can see that yet. */
extern bool sink_is_uncommitted(const Sink *sink);

#endif
