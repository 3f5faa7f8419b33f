/*
 * path.c
 *		The parts of a record that a path can start from, and the syntax of paths.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "compat.h"
#include "path/path.h"

#define PATH_DELIMITERS ".[]\"' \t\r\n=<>!(),"

static const Value *
load_value(void *arg)
{
	Paths *paths = arg;

	return decode(paths->value_decoder, paths->record);
}

static const Value *
load_key(void *arg)
{
	Paths *paths = arg;

	return decode(paths->key_decoder, paths->record);
}

static const Value *
load_headers(void *paths)
{
	return decode_headers(((Paths *) paths)->record);
}

static const Value *
load_topic(void *paths)
{
	const char *topic = ((Paths *) paths)->record->topic;
	Bytes utf8;

	if (topic == NULL)
		return NULL;
	utf8 = bytes_from_server(topic, strlen(topic));
	return value_make(VALUE_STRING, utf8.data, utf8.len);
}

static const Value *
load_partition(void *paths)
{
	int32 partition = ((Paths *) paths)->record->partition;

	return partition < 0 ? NULL : value_from_integer(partition, ENCODING_NONE);
}

static const Header *
find_header(const Record *record, const char *name)
{
	for (int i = record->nheaders - 1; i >= 0; i--)
		if (bytes_equal_text(record->headers[i].name, name) &&
			record->headers[i].value.data != NULL)
			return &record->headers[i];
	return NULL;
}

/* Other brokers' sequence numbers can outgrow a bigint.  Then the relay sends them in a header. */
static const Value *
load_offset(void *paths)
{
	const Record *record = ((Paths *) paths)->record;
	const Header *header;

	if (record->offset >= 0)
		return value_from_integer(record->offset, ENCODING_NONE);
	header = find_header(record, "lww.offset");
	return header != NULL ? json_decode(header->value, "header \"lww.offset\"") : NULL;
}

/* A number that cannot be a time is left in a header by the relay, and must not pass for no time.
 */
static const Value *
load_timestamp(void *paths)
{
	const Record *record = ((Paths *) paths)->record;
	const Header *rejected;

	if (!TIMESTAMP_NOT_FINITE(record->time))
		return value_from_timestamp(record->time);
	if ((rejected = find_header(record, "lww.timestamp")) != NULL)
		ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
				errmsg("record's timestamp is out of range: %s",
					   excerpt(rejected->value.data, rejected->value.len)),
				errhint("If the producer counts milliseconds, give the relay --time-unit=ms."));
	return NULL;
}

static const struct
{
	const char *name;
	FieldLoader load;
} parts[PART_COUNT] = {
	[PART_VALUE] = {"value", load_value},
	[PART_KEY] = {"key", load_key},
	[PART_HEADER] = {"header", load_headers},
	[PART_TOPIC] = {"topic", load_topic},
	[PART_PARTITION] = {"partition", load_partition},
	[PART_OFFSET] = {"offset", load_offset},
	[PART_TIMESTAMP] = {"timestamp", load_timestamp},
};

Paths *
paths_create(const Decoder *value_decoder)
{
	Paths *paths = palloc0(sizeof(Paths));

	paths->value_decoder = value_decoder;

	for (Part part = 0; part < PART_COUNT; part++)
		paths->roots[part] = field_root(parts[part].name, parts[part].load, paths);
	field_let_last_win(paths->roots[PART_HEADER]);
	return paths;
}

void
paths_begin_record(Paths *paths, const Record *record, const Decoder *key_decoder)
{
	paths->record = record;
	paths->key_decoder = key_decoder;
	for (Part part = 0; part < PART_COUNT; part++)
		field_reset(paths->roots[part]);
}

Oid
paths_type_of(Paths *paths, const Value *member)
{
	const Value *document = field_value(paths->roots[PART_VALUE]);
	List *path = NIL;
	ListCell *cell;

	/* It may be of another document, which a string holds. */
	if (document == NULL || member <= document || member >= document + document->span)
		return InvalidOid;
	for (const Value *outer = document + 1; outer < member; outer++)
		if (member < outer + outer->span)
			path = lappend(path, outer->name != NULL ? pnstrdup(outer->name, outer->name_len) : "");
	foreach (cell, decode_fields(paths->value_decoder, paths->record, path))
	{
		const SchemaField *field = lfirst(cell);

		if (value_is_named(member, field->name))
			return field->type;
	}
	return InvalidOid;
}

char *
scan_quoted(const char **cursor)
{
	const char *at = *cursor;
	char quote = *at++;
	StringInfoData text;

	initStringInfo(&text);
	for (; *at != quote || *++at == quote; at++)
	{
		if (*at == '\0')
			return NULL;
		appendStringInfoChar(&text, *at);
	}
	*cursor = at;
	return text.data;
}

static char *
scan_word(const char **cursor)
{
	size_t len = strcspn(*cursor, PATH_DELIMITERS);

	*cursor += len;
	return len > 0 ? pnstrdup(*cursor - len, len) : NULL;
}

/* Reads .name, ."name" or [number]. */
static char *
scan_step(const char **cursor)
{
	bool is_subscript = *(*cursor)++ == '[';
	char *name = !is_subscript && **cursor == '"' ? scan_quoted(cursor) : scan_word(cursor);

	if (!is_subscript || name == NULL)
		return name;
	if (**cursor != ']' || strspn(name, "0123456789") != strlen(name))
		return NULL;
	(*cursor)++;
	return name;
}

pg_noreturn static void
report_bad_path(const char *text)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid path \"%s\"", text),
		errhint(
			"Paths are like value.a.b, value.list[0], value.\"a.b\", key, key.id, header.NAME, topic, partition, offset and timestamp."));
}

Field *
path_scan(Paths *paths, const char **cursor)
{
	const char *text = *cursor;
	char *first = scan_word(cursor);
	Part part = 0;
	Field *field;
	int depth = 0;

	while (part < PART_COUNT && (first == NULL || strcmp(first, parts[part].name) != 0))
		part++;
	if (part == PART_COUNT)
		report_bad_path(text);

	field = paths->roots[part];
	while (**cursor == '.' || **cursor == '[')
	{
		char *name = scan_step(cursor);

		if (name == NULL || part > PART_HEADER || ++depth > VALUE_MAX_DEPTH)
			report_bad_path(text);
		field = field_child(field, name);
	}
	if (part == PART_HEADER && depth == 0)
		report_bad_path(text);
	return field;
}

Field *
path_parse(Paths *paths, const char *text)
{
	const char *cursor = text;
	Field *field = path_scan(paths, &cursor);

	if (*cursor != '\0')
		report_bad_path(text);
	return field;
}
