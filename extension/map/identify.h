/*
 * identify.h
 *		Tells which keys a record is about, even if the rest of it is bad.
 */
#ifndef LWW_IDENTIFY_H
#define LWW_IDENTIFY_H

#include "map/mapping.h"

/* As mapping_edits(), mapping_keys() and so on, but NULL if the record does not show them. */
extern Edit *identify_edits(Mapping *mapping, const Record *record);
extern Edit *identify_keys(Mapping *mapping, const Record *record);
extern Edit *identify_keys_and_versions(Mapping *mapping, const Record *record);

#endif
