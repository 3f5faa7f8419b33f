/*
 * relay.h
 *		The loop that takes messages from a source to the database.
 */
#ifndef LWW_RELAY_RELAY_H
#define LWW_RELAY_RELAY_H

#include "source.h"

/* Returns the exit status. */
extern int relay_run(const Source *source);

#endif
