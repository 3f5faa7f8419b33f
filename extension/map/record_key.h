/*
 * record_key.h
 *		Checks that a record's own key agrees with the key of the row that it is read as.
 */
#ifndef LWW_RECORD_KEY_H
#define LWW_RECORD_KEY_H

#include "map/intake.h"
#include "map/row.h"

typedef struct RecordKey RecordKey;

/* NULL if the sink's settings leave nothing to check. */
extern RecordKey *record_key_compile(const Intake *intake, const Decoder *key_decoder);

/* Takes the key that the present record has been mapped to.  Raises if the record is at odds. */
extern void record_key_check(RecordKey *check, const Row *key);

#endif
