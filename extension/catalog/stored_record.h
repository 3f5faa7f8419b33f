/*
 * stored_record.h
 *		Records in our own tables, whose columns have the names of lww.record's attributes.
 */
#ifndef LWW_STORED_RECORD_H
#define LWW_STORED_RECORD_H

#include "catalog/query.h"
#include "decode/record.h"

/* A batch that is read from a table, or is given to a function, ends at either bound. */
#define BATCH_MAX_RECORDS 10000
#define BATCH_MAX_BYTES (8 * 1024 * 1024)

#define RECORD_COLUMNS "value, key, headers, topic, partition, kafka_offset, record_time"

/* Fills in $1 to $7, which are for those columns. */
extern void record_to_args(const Record *record, Arg *args);
extern Record record_from_row(QueryRows rows, uint64 row);

#endif
