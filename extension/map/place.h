/*
 * place.h
 *		Where a row's record is in Kafka, as the column _place keeps it.
 *
 * The column is text, so that a table with it needs nothing of ours:
 *
 *		orders/3/1041							topic, partition and offset
 *		orders/3/1041 after 9f3c01ab@1039,...	and what else its version has had in that partition
 *
 * Those rivals go with the next version.  Until then they tell a content that is sent again from
 * one that is new.
 */
#ifndef LWW_PLACE_H
#define LWW_PLACE_H

#include "decode/record.h"
#include "map/edit.h"

#define MAX_RIVALS 32

/* A content that has been seen at another offset. */
typedef struct Rival
{
	uint32 digest;
	int64 offset; /* -1 if it is not known */
} Rival;

typedef struct Place
{
	Bytes topic;
	int32 partition;
	int64 offset; /* -1 if the place is not known */
	int nrivals;
	Rival rivals[MAX_RIVALS]; /* in the order in which they were met */
} Place;

#define place_is_known(place) ((place)->offset >= 0)

/* Gives each of the record's edits its place.  The table must keep places. */
extern void place_edits(const Layout *layout, Edit *edits, const Record *record);

/* Is anything in the row's column _place?  A tombstone has that even if its place is not known. */
extern bool place_is_kept(const Layout *layout, const Row *row);

/* Text that we have not written counts as no place. */
extern Place place_of(const Layout *layout, const Row *row);

/* A Row that shares the values of this one, but has another place. */
extern const Row *row_at_place(const Layout *layout, const Row *row, const Place *place);

/* A fixed order of the partitions of two places that are known.  It is 0 for one partition. */
extern int place_compare_partitions(const Place *a, const Place *b);

/* Is the first row's place later than the second's, by that order and then by offset? */
extern bool place_is_later(const Layout *layout, const Row *a, const Row *b);

extern bool place_has_rival(const Place *place, uint32 digest);

/* Has it a rival after this offset whose digest is not the given one? */
extern bool place_has_later_rival(const Place *place, int64 offset, uint32 but_not);

/* Unless it has one with that digest.  If the list is full, the first makes room. */
extern void place_add_rival(Place *place, Rival rival);

#endif
