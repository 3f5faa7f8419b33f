/*
 * buckets.h
 *		The locks that let only one transaction at a time decide about a key.
 */
#ifndef LWW_BUCKETS_H
#define LWW_BUCKETS_H

#include "map/edit.h"

#define BUCKET_COUNT 64

/* A bit for each bucket. */
typedef uint64 BucketSet;

#define ALL_BUCKETS PG_UINT64_MAX

extern int bucket_number(const Layout *layout, const Row *key);
extern BucketSet buckets_for_edit(const Layout *layout, const Edit *edit);

/* Locks them until commit.  Whatever is read about their keys must be read after this. */
extern void buckets_lock(const Layout *layout, BucketSet buckets);

#endif
