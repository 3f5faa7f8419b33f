/*
 * identify.c
 *		Tells which keys a record is about, even if the rest of it is bad.
 */
#include "postgres.h"

#include "catalog/role.h"
#include "map/identify.h"

typedef struct Identification
{
	Edit *(*map)(Mapping *mapping, const Record *record);
	Mapping *mapping;
	const Record *record;
	Edit *edits;
} Identification;

static void
try_mapping(void *arg)
{
	Identification *identification = arg;
	int level = guc_pin_conversion();

	identification->edits = identification->map(identification->mapping, identification->record);
	guc_restore(level);
}

static Edit *
identify(Identification identification)
{
	return try_reading(try_mapping, &identification) ? identification.edits : NULL;
}

static Edit *
map_all_edits(Mapping *mapping, const Record *record)
{
	return mapping_edits(mapping, record, NULL);
}

Edit *
identify_edits(Mapping *mapping, const Record *record)
{
	return identify((Identification){map_all_edits, mapping, record});
}

Edit *
identify_keys(Mapping *mapping, const Record *record)
{
	return identify((Identification){mapping_keys, mapping, record});
}

Edit *
identify_keys_and_versions(Mapping *mapping, const Record *record)
{
	return identify((Identification){mapping_keys_and_versions, mapping, record});
}
