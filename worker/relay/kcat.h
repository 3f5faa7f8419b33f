/*
 * kcat.h
 *		The JSON envelopes that "kcat -J" writes, one to a line.
 */
#ifndef LWW_RELAY_KCAT_H
#define LWW_RELAY_KCAT_H

#include "message.h"

/* NULL unless the line is an envelope.  The caller puts the result. */
extern json_object *kcat_parse(Bytes line);

/* Could it just as well be a row that has those columns? */
extern bool kcat_is_doubtful(json_object *envelope);

/* The message points into the envelope.  Returns what keeps it from being read, or NULL. */
extern const char *kcat_unwrap(json_object *envelope, Message *message);

#endif
