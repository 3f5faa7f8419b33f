/*
 * setting_list.h
 *		Declares each setting of a sink.
 *
 * A setting is a line here, and an argument of lww.create_sink that has its SQL type and its
 * default.  All else follows from those two.  The setting gets a field in a Sink, is checked and
 * stored, and follows DDL.  lww.alter_sink can change it, and the view lww.sinks shows it.
 *
 * A line has the name, the kind of field (see sink.h), and then any members of a Setting.  Whoever
 * includes this file defines SETTING first, so it has no guard.  schema/settings.awk reads it too.
 */

/* clang-format off */
SETTING(server,          TEXT,     .empty = "")
SETTING(topics,          TEXTS,    .empty = "{}")
SETTING(columns,         JSONB,    .empty = "{}")
SETTING(root,            TEXT)
SETTING(exclude,         TEXTS,    .empty = "{}", .names_columns = true)
SETTING(deleted_when,    TEXT,     .empty = "")
SETTING(only_when,       TEXT,     .empty = "")
SETTING(format,          TEXT)
SETTING(key_format,      TEXT)
SETTING(envelope,        TEXT)
SETTING(mode,            TEXT)
SETTING(soft_delete,     TEXT,     .empty = "", .names_column = true)
SETTING(on_new_field,    CHOICE,   CHOICES([NEW_FIELD_IGNORE] = "ignore", [NEW_FIELD_STOP] = "stop", [NEW_FIELD_ADD] = "add"))
SETTING(on_error,        CHOICE,   CHOICES([ON_ERROR_PARK] = "park", [ON_ERROR_STOP] = "stop"))
SETTING(max_parked,      BIGINT,   .check = {"max_parked >= 0", "max_parked must not be negative"})
SETTING(start_from,      TEXT)
SETTING(on_offset_lost,  CHOICE,   CHOICES([ON_LOSS_STOP] = "stop", [ON_LOSS_CONTINUE] = "continue"))
SETTING(global_versions, BOOLEAN,  .may_be_null = true)
SETTING(workers,         INT,      .check = {"workers BETWEEN 1 AND " CppAsString2(MAX_WORKERS),
                                             "workers must be between 1 and " CppAsString2(MAX_WORKERS)})
SETTING(shard,           TEXT,     .empty = "")
SETTING(schemas,         JSONB,    .empty = "{}")
SETTING(first_sequence,  BIGINT,   .check = {"first_sequence >= 0", "first_sequence must not be negative"})
SETTING(gap_timeout,     INTERVAL, .check = {"gap_timeout BETWEEN '0' AND '10 years'", "gap_timeout must be between 0 and 10 years"})
SETTING(on_gap,          CHOICE,   CHOICES([GAP_WAIT] = "wait", [GAP_SKIP] = "skip", [GAP_STOP] = "stop"))
SETTING(max_buffered,    BIGINT,   .check = {"max_buffered >= 0", "max_buffered must not be negative"})
SETTING(merge_by,        TEXT,     .empty = "")
SETTING(merge_wait,      INTERVAL, .check = {"merge_wait BETWEEN '0' AND '1 day'", "merge_wait must be between 0 and 1 day"})
SETTING(ignore_fields,   TEXTS,    .empty = "{}")
SETTING(max_future,      INTERVAL, .check = {"max_future BETWEEN '0' AND '1000 years'", "max_future must be between 0 and 1000 years"})
/* clang-format on */
