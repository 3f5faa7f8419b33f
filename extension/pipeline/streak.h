/*
 * streak.h
 *		Counts new keys in a row, to tell when a batch should expect only new ones, as in a
 *		snapshot.
 *
 * Such a batch is inserted without probes: see rule/probes.h.  If it has an old key after all, it
 * is rolled back and can leave dead tuples.  So each time that happens, the next streak must be
 * much longer.
 */
#ifndef LWW_STREAK_H
#define LWW_STREAK_H

#include "pipeline/counts.h"

#define STREAK_FIRST_LENGTH 20000
#define STREAK_GROWTH 8

/* Starts out zeroed. */
typedef struct Streak
{
	int64 new_keys; /* inserted since a record last found anything there */
	int64 penalty;  /* how many more than STREAK_FIRST_LENGTH that must be */
} Streak;

static inline bool
streak_is_long(const Streak *streak)
{
	return streak->new_keys >= STREAK_FIRST_LENGTH + streak->penalty;
}

/* After each batch, with the counts of that batch alone. */
static inline void
streak_note(Streak *streak, const Counts *counts)
{
	if (counts_total(counts) == counts->of[OUTCOME_INSERTED] + counts->of[OUTCOME_SKIPPED])
	{
		streak->new_keys += counts->of[OUTCOME_INSERTED];
		return;
	}
	if (streak_is_long(streak))
		streak->penalty =
			(STREAK_FIRST_LENGTH + streak->penalty) * STREAK_GROWTH - STREAK_FIRST_LENGTH;
	streak->new_keys = 0;
}

#endif
