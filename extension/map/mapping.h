/*
 * mapping.h
 *		Turns records into Changes, by a plan that is compiled once.
 */
#ifndef LWW_MAPPING_H
#define LWW_MAPPING_H

#include "map/change.h"
#include "map/expression.h"
#include "map/new_fields.h"

typedef struct Mapping Mapping;

/* Lives in the current memory context.  Raises if the sink's settings do not fit the table. */
extern Mapping *mapping_compile(const Layout *layout, const Sink *sink);

/* Is asked as soon as a record's key is known, before anything else of it is converted. */
typedef struct KeyFilter
{
	bool (*is_wanted)(const Change *key, void *arg);
	void *arg;
} KeyFilter;

/*
 * Returns a Change in the current memory context, or NULL if the record is to be skipped.  Raises
 * if the record is bad.  The caller has pinned the settings.  The filter may be NULL.
 */
extern Change *mapping_apply(Mapping *mapping, const Record *record, const KeyFilter *filter);

/* As mapping_apply, but only the key is set, or that and the version. */
extern Change *mapping_key(Mapping *mapping, const Record *record);
extern Change *mapping_key_and_version(Mapping *mapping, const Record *record);

/* Where the record stands by the sink's merge_by, which is a path into it.  Raises as those do. */
extern long double mapping_order(Mapping *mapping, const Record *record);

/* By column: how a delta joins the old value, or NULL if it replaces that. */
extern Expression **mapping_combines(const Mapping *mapping);

/* Those met since it was compiled. */
extern NewFields *mapping_new_fields(Mapping *mapping);

/* After an error in mapping_apply: which column and path it was converting, or NULL. */
extern char *mapping_culprit(const Mapping *mapping);

/* Is the version the position at the source, which the envelope makes? */
extern bool mapping_has_source_versions(const Mapping *mapping);

/* Is a version taken from the record's offset, which orders nothing across partitions? */
extern bool mapping_versions_by_offset(const Mapping *mapping);

#endif
