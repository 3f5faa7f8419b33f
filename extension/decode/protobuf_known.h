/*
 * protobuf_known.h
 *		Private to the Protobuf format: the types that Google and Confluent define for everyone.
 */
#ifndef LWW_PROTOBUF_KNOWN_H
#define LWW_PROTOBUF_KNOWN_H

#include "decode/builder.h"

/* A message of Google's or Confluent's that stands for one value. */
typedef struct KnownMessage
{
	const char *name;
	Oid type;

	/* Adds that value.  NULL if the value is simply the one field that is set. */
	void (*read)(Builder *builder, Input message, Bytes name);
} KnownMessage;

/* The .proto texts that define those types, up to a NULL. */
extern const char *const known_files[];

/* NULL if the message of that name is an ordinary one. */
extern const KnownMessage *known_message(const char *full_name);

#endif
