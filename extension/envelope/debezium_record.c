/*
 * debezium_record.c
 *		Finds the metadata of a Debezium record, whether that is whole or flattened.
 */
#include "postgres.h"

#include "envelope/debezium_record.h"

const Value *
debezium_header(const DebeziumRecord *record, const char *name)
{
	return record->paths->record->nheaders > 0
			   ? value_member(field_value(record->paths->roots[PART_HEADER]), name)
			   : NULL;
}

const Value *
debezium_added_field(const DebeziumRecord *record, const char *prefix, const char *name)
{
	char full_name[NAMEDATALEN];
	const Value *value;

	strlcpy(stpcpy(full_name, prefix), name, sizeof(full_name) - strlen(prefix));
	value = value_member(record->value, full_name);
	if (value_is_null(value))
		value = debezium_header(record, full_name);
	return value_is_null(value) ? NULL : value;
}

const Value *
debezium_source_field(const DebeziumRecord *record, const char *name)
{
	const Value *value = value_member(record->source, name);

	if (record->source == NULL)
		value = debezium_added_field(record, "__source_", name);

	/* A bare __ts_ms is when the connector saw the change, not when it was made. */
	if (record->source == NULL && value == NULL && strcmp(name, "ts_ms") != 0)
		value = debezium_added_field(record, "__", name);
	return value_is_null(value) || value_is_container(value) ? NULL : value;
}
