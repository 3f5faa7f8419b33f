/*
 * mapping.h
 *		Turns records into Edits, by a plan that is compiled once.
 */
#ifndef LWW_MAPPING_H
#define LWW_MAPPING_H

#include "map/edit.h"
#include "map/expression.h"
#include "map/new_fields.h"
#include "map/selection.h"

typedef struct Mapping Mapping;

/* What the table's rule needs of the edits.  All zeros give whole rows and deletes. */
typedef struct MappingNeeds
{
	bool leaves_absent_alone; /* a column without a field is unwritten, and not its default */
	bool takes_deltas;        /* a column may have "combine" */
	bool skips_deletes;

	/* If set, it sees each version once that is converted, and raises to make the record bad. */
	void (*check_version)(const Row *version, const void *arg);
	const void *arg;
} MappingNeeds;

/* Lives in the current memory context.  Raises if the sink's settings do not fit the table. */
extern Mapping *mapping_compile(const Layout *layout, const Sink *sink, MappingNeeds needs);

/* Chooses edits by their keys, before anything else is converted.  A truncate's key is NULL. */
typedef struct KeyFilter
{
	bool (*is_wanted)(const Row *key, void *arg);
	void *arg;
} KeyFilter;

/*
 * Returns the record's edits as a chain in the current memory context, or NULL if it has none.
 * Raises if the record is bad.  If an edit has a fault, the record must wait for that reason.  The
 * caller has pinned the settings.  The filter may be NULL.
 */
extern Edit *mapping_edits(Mapping *mapping, const Record *record, const KeyFilter *filter);

/* The same, but these convert only the keys, or those and the versions, and test no conditions. */
extern Edit *mapping_keys(Mapping *mapping, const Record *record);
extern Edit *mapping_keys_and_versions(Mapping *mapping, const Record *record);

/* Where the record stands by the sink's merge_by, which is a path into it.  Raises as those do. */
extern long double mapping_order(Mapping *mapping, const Record *record);

/* After one of those has raised: which column and path it was converting, or NULL. */
extern char *mapping_culprit(const Mapping *mapping);

/* By column: how a delta joins the old value, or NULL if it replaces that. */
extern Expression **mapping_combines(const Mapping *mapping);

/* One for each mapped column, in the Layout's order. */
extern const struct ColumnMap *mapping_column_maps(const Mapping *mapping);

/* The fields without a column that it has met since it was compiled. */
extern NewFields *mapping_new_fields(Mapping *mapping);

extern const Envelope *mapping_envelope(const Mapping *mapping);
extern Selection *mapping_selection(Mapping *mapping);

/* Can an upsert give the state of only some columns, by the mode, a placeholder or "exclude"? */
extern bool mapping_makes_patches(const Mapping *mapping);

/* Is the version the position at the source, which the envelope gives? */
extern bool mapping_versions_by_position(const Mapping *mapping);

/* Is a version taken from the record's offset, which orders nothing across partitions? */
extern bool mapping_versions_by_offset(const Mapping *mapping);

/* Has the version nothing but that offset, and perhaps its partition? */
extern bool mapping_versions_by_offset_alone(const Mapping *mapping);

/* Is the Layout's nth mapped column read from the record's place or time, which differ in a repeat?
 */
extern bool mapping_reads_delivery(const Mapping *mapping, int n);

#endif
