/*
 * status.h
 *		A sink's health, from the catalog and from its worker.
 */
#ifndef LWW_STATUS_H
#define LWW_STATUS_H

#include "activity.h"

typedef struct Health
{
	const char *state;
	const char *error;
	bool served; /* by a worker, whose activity follows */
	Activity activity;
} Health;

extern void read_health(const Sink *sink, Health *health);

#endif
