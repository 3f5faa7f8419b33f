/*
 * headers.h
 *		A record's headers, and their form in SQL, which is jsonb.
 */
#ifndef LWW_HEADERS_H
#define LWW_HEADERS_H

#include "utils/jsonb.h"

#include "decode/bytes.h"

typedef struct Header
{
	Bytes name;
	Bytes value;
} Header;

extern Jsonb *headers_to_jsonb(const Header *headers, int count);

/* The result may point into the jsonb.  Raises if that is not an object. */
extern const Header *headers_from_jsonb(Jsonb *jsonb, int *count);

#endif
