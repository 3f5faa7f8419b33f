/*
 * frame.c
 *		Reads the ids that Confluent's and Apicurio's serializers put in a prefix or a header.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "decode/frame.h"

/* The first byte of a prefix says which kind of id follows. */
#define MAGIC_NUMBER 0
#define MAGIC_GUID 1

/* An id has 4 bytes or 8. */
static uint64
read_id(const char *data, int len)
{
	return len == 8 ? read_big_endian64(data) : read_big_endian32(data);
}

Frame
frame_bare(Bytes bytes, const char *what)
{
	return (Frame){.what = what, .payload = bytes};
}

/* No registry gives out the id 0, so four bytes of zeros are the start of an id of eight. */
Frame
frame_by_prefix(Bytes bytes, const char *what)
{
	Frame frame = frame_bare(bytes, what);
	int len;

	if (bytes.len > UUID_LEN && bytes.data[0] == MAGIC_GUID)
	{
		frame.id.kind = SCHEMA_ID_GUID;
		memcpy(frame.id.guid.data, bytes.data + 1, len = UUID_LEN);
	}
	else if (bytes.len > 4 && bytes.data[0] == MAGIC_NUMBER)
	{
		len = bytes.len > 8 && read_id(bytes.data + 1, 4) == 0 ? 8 : 4;
		frame.id =
			(SchemaId){len == 8 ? SCHEMA_ID_GLOBAL : SCHEMA_ID_PLAIN, read_id(bytes.data + 1, len)};
	}
	else
		return frame;
	frame.payload = (Bytes){bytes.data + 1 + len, bytes.len - 1 - len};
	frame.payload_names_message = true;
	return frame;
}

static Bytes
last_header(const Record *record, const char *name)
{
	for (int i = record->nheaders - 1; i >= 0; i--)
		if (bytes_equal_text(record->headers[i].name, name))
			return record->headers[i].value;
	return (Bytes){0};
}

static void
check_header(bool is_sound, const char *what)
{
	if (!is_sound)
		ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
				errmsg("the header that names the schema of the record's %s is malformed", what));
}

Frame
frame_read(const Record *record, bool is_key)
{
	Frame frame = frame_bare(is_key ? record->key : record->value, is_key ? "key" : "value");
	Bytes header;

	if (record->nheaders == 0)
		return frame_by_prefix(frame.payload, frame.what);

	header = last_header(record, is_key ? "__key_schema_id" : "__value_schema_id");
	if (header.data != NULL)
	{
		Frame inner = frame_by_prefix(header, frame.what);

		check_header(inner.id.kind != SCHEMA_ID_NONE, frame.what);
		frame.id = inner.id;
		frame.message_indexes = inner.payload;
		return frame;
	}

	if ((header = last_header(record, is_key ? "apicurio.key.globalId" : "apicurio.value.globalId"))
			.data != NULL)
		frame.id.kind = SCHEMA_ID_GLOBAL;
	else if ((header = last_header(record,
								   is_key ? "apicurio.key.contentId" : "apicurio.value.contentId"))
				 .data != NULL)
		frame.id.kind = SCHEMA_ID_PLAIN;
	else
		return frame_by_prefix(frame.payload, frame.what);
	check_header(header.len == 4 || header.len == 8, frame.what);
	frame.id.number = read_id(header.data, header.len);
	frame.message_name =
		last_header(record, is_key ? "apicurio.protobuf.type.key" : "apicurio.protobuf.type");
	return frame;
}

char *
schema_id_text(const SchemaId *id)
{
	if (id->kind == SCHEMA_ID_GUID)
		return DatumGetCString(DirectFunctionCall1(uuid_out, PointerGetDatum(&id->guid)));
	return psprintf(UINT64_FORMAT, id->number);
}
