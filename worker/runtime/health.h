/*
 * health.h
 *		A sink's health, from the catalog and from its worker.
 */
#ifndef LWW_HEALTH_H
#define LWW_HEALTH_H

#include "runtime/activity.h"

typedef struct Health
{
	const char *state;
	const char *error;
	bool error_may_quote; /* the error could quote a record */
	int npids;            /* of the workers that serve it */
	int pids[MAX_WORKERS];
	Activity activity; /* the worst of theirs, in each respect */
} Health;

extern void read_health(const Sink *sink, Health *health);

#endif
