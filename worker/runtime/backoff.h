/*
 * backoff.h
 *		Waits that double with each failure in a row, up to a bound.
 */
#ifndef LWW_BACKOFF_H
#define LWW_BACKOFF_H

#include "utils/timestamp.h"

#define BACKOFF_MIN_MS 100
#define BACKOFF_MAX_MS 5000

typedef struct Backoff
{
	int delay_ms;
	TimestampTz until;
} Backoff;

static inline void
backoff_fail_up_to(Backoff *backoff, int max_ms)
{
	backoff->delay_ms = Min(Max(backoff->delay_ms * 2, BACKOFF_MIN_MS), max_ms);
	backoff->until = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), backoff->delay_ms);
}

#define backoff_fail(backoff) backoff_fail_up_to(backoff, BACKOFF_MAX_MS)

static inline void
backoff_reset(Backoff *backoff)
{
	*backoff = (Backoff){0};
}

static inline bool
backoff_is_over(const Backoff *backoff)
{
	return GetCurrentTimestamp() >= backoff->until;
}

#endif
