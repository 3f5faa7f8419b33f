/*
 * relay.h
 *		The loop that takes messages from an input to the database.
 */
#ifndef LWW_RELAY_RELAY_H
#define LWW_RELAY_RELAY_H

#include "input.h"

/* Returns the exit status. */
extern int relay_run(const Input *input);

#endif
