/*
 * kcat.h
 *		The JSON envelopes that "kcat -J" writes, one to a line.
 */
#ifndef LWW_RELAY_KCAT_H
#define LWW_RELAY_KCAT_H

#include "message.h"

/* Returns NULL unless the line is an envelope.  The caller frees it with json_object_put. */
extern json_object *kcat_parse(Bytes line);

/* Does it lack kcat's own fields, so that it could be a user's row with similar columns? */
extern bool kcat_is_doubtful(json_object *envelope);

/* The message points into the envelope.  Returns NULL, or why it cannot be read. */
extern const char *kcat_unwrap(json_object *envelope, Message *message);

#endif
