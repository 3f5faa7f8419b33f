/*
 * schemes.h
 *		Chooses the input by the scheme of its URL.
 */
#ifndef LWW_RELAY_SCHEMES_H
#define LWW_RELAY_SCHEMES_H

#include "input.h"

/* A location without a scheme is a file.  Returns NULL after fail() if the scheme has no input. */
extern const Input *scheme_input(const char *location);
extern bool scheme_uses_tls(const char *location);

#endif
