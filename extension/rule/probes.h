/*
 * probes.h
 *		Decides when a row may be inserted without a probe for its key.
 */
#ifndef LWW_PROBES_H
#define LWW_PROBES_H

/*
 * Looking for a key's row is a fifth of the cost of inserting it, and in a snapshot no key has one.
 * So a batch that expects new keys probes only its first few, and leaves the rest to the unique
 * index. If that objects, the pipeline rolls the batch back and writes it again with all its
 * probes.
 */

/* Keys that are there already mostly come many at a time, and so show before anything is written.
 */
#define PROBES_BEFORE_SKIPPING 64

typedef struct Probes
{
	int left; /* before the rest are skipped; negative if they never will be */
} Probes;

static inline Probes
probes_begin(bool expects_new_keys)
{
	return (Probes){expects_new_keys ? PROBES_BEFORE_SKIPPING : -1};
}

static inline bool
probes_may_skip(const Probes *probes)
{
	return probes->left == 0;
}

/* After each probe. */
static inline void
probes_note(Probes *probes, bool found_row)
{
	if (found_row)
		probes->left = -1;
	else if (probes->left > 0)
		probes->left--;
}

#endif
