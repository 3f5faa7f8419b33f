/*
 * bet.h
 *		When a batch should expect that all its keys are new, as in a snapshot.
 *
 * A lost bet can leave a batch of dead tuples, so each makes the next much less likely.
 */
#ifndef LWW_BET_H
#define LWW_BET_H

#include "pipeline/counts.h"

#define BET_FIRST_RUN 20000
#define BET_GROWTH 8

/* Starts out zeroed. */
typedef struct Bet
{
	int64 new_keys; /* inserted since a record last found anything there */
	int64 handicap; /* how many more than BET_FIRST_RUN that must be */
} Bet;

static inline bool
bet_is_on(const Bet *bet)
{
	return bet->new_keys >= BET_FIRST_RUN + bet->handicap;
}

/* After each batch, with the counts of that batch alone. */
static inline void
bet_settle(Bet *bet, const Counts *counts)
{
	if (counts_total(counts) == counts->of[OUTCOME_INSERTED] + counts->of[OUTCOME_SKIPPED])
		bet->new_keys += counts->of[OUTCOME_INSERTED];
	else
		*bet =
			(Bet){0, bet_is_on(bet) ? (BET_FIRST_RUN + bet->handicap) * BET_GROWTH - BET_FIRST_RUN
									: bet->handicap};
}

#endif
