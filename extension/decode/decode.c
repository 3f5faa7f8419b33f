/*
 * decode.c
 *		Lists the formats, and reads a record by its sink's format or by the schema that it names.
 */
#include "postgres.h"

#include "lib/stringinfo.h"

#include "decode/avro.h"
#include "decode/decode.h"
#include "decode/key_formats.h"
#include "decode/protobuf.h"

static const Format *const formats[] = {
	&json_format,     &avro_format,    &protobuf_format,  &auto_key_format,
	&text_key_format, &int_key_format, &bytes_key_format,
};

const Format *
format_by_name(const char *name, bool is_key)
{
	StringInfoData names;

	initStringInfo(&names);
	for (size_t i = 0; i < lengthof(formats); i++)
	{
		if (formats[i]->is_only_for_keys && !is_key)
			continue;
		if (strcmp(formats[i]->name, name) == 0)
			return formats[i];
		appendStringInfo(&names, "%s\"%s\"", names.len > 0 ? " or " : "", formats[i]->name);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("%s \"%s\" is not supported", is_key ? "key_format" : "format", name),
			errhint("It can be %s.", names.data));
}

/* Confluent's registry leaves out the type for Avro, and Apicurio's sometimes for any format. */
const WriterSchema *
format_compile_registered(const char *type, List *texts)
{
	Bytes own = *(Bytes *) llast(texts);

	for (size_t i = 0; i < lengthof(formats); i++)
	{
		const Format *format = formats[i];

		if (type != NULL ? format->registry_type != NULL && strcmp(format->registry_type, type) == 0
						 : format->recognizes_schema != NULL && format->recognizes_schema(own))
			return format->compile(texts);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("schema type \"%s\" is not supported",
				   type != NULL ? excerpt(type, strlen(type)) : ""));
}

Decoder *
decoder_create(const char *format, bool is_key)
{
	Decoder *decoder = palloc(sizeof(Decoder));

	*decoder = (Decoder){format_by_name(format, is_key), is_key};
	return decoder;
}

pg_noreturn static void
report_no_id(const Decoder *decoder, const Frame *frame)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
			errmsg("record's %s names no schema", frame->what),
			json_try_parse(frame->payload) != NULL
				? errdetail("It is JSON.")
				: errdetail("It has neither a schema registry's prefix nor its header."),
			errhint("If it is bare %s, give its schema as \"%s\" in the sink's schemas.",
					decoder->format->name, frame->what));
}

/*
 * Finds the payload, and the schema to read it by.  If the bytes are to be read without one, this
 * returns NULL and they are all payload.
 */
static const WriterSchema *
open_frame(const Decoder *decoder, const Record *record, Frame *frame)
{
	Frame framed;

	*frame = frame_bare(decoder->is_key ? record->key : record->value,
						decoder->is_key ? "key" : "value");
	if (frame->payload.len > RECORD_MAX_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("record's %s is too large", frame->what),
				errdetail("It has %d bytes, and the limit is %d.", frame->payload.len,
						  RECORD_MAX_BYTES));
	if (frame->payload.data == NULL || decoder->schemas == NULL)
		return NULL;
	frame->message_name = decoder->bare_message;
	if (decoder->bare != NULL)
		return decoder->bare;

	framed = frame_read(record, decoder->is_key);
	if (framed.id.kind == SCHEMA_ID_NONE && format_needs_schemas(decoder->format))
		report_no_id(decoder, frame);
	if (framed.id.kind == SCHEMA_ID_NONE)
		return NULL;
	*frame = framed;
	return decoder->schemas->find(decoder->schemas, &frame->id);
}

const Value *
decode(const Decoder *decoder, const Record *record)
{
	Frame frame;
	const WriterSchema *schema = open_frame(decoder, record, &frame);

	if (schema != NULL)
		return schema->decode(schema, &frame);
	return frame.payload.data != NULL ? decoder->format->decode(frame.payload, frame.what) : NULL;
}

const char *
decode_schema_format(const Decoder *decoder, const Record *record)
{
	Frame frame;
	const WriterSchema *schema = open_frame(decoder, record, &frame);

	return schema != NULL ? schema->format : NULL;
}

List *
decode_fields(const Decoder *decoder, const Record *record, List *path)
{
	Frame frame;
	const WriterSchema *schema = open_frame(decoder, record, &frame);

	if (schema != NULL)
		return schema->fields(schema, &frame, path);
	if (frame.payload.data == NULL || decoder->format->fields == NULL)
		return NIL;
	return decoder->format->fields(frame.payload, path);
}

const Value *
decode_headers(const Record *record)
{
	Value *object = palloc((record->nheaders + 1) * sizeof(Value));

	object[0] = (Value){.text = "", .span = record->nheaders + 1, .kind = VALUE_OBJECT};
	for (int i = 0; i < record->nheaders; i++)
	{
		const Header *header = &record->headers[i];
		Value *member = &object[i + 1];

		*member = header->value.data
					  ? *value_make(VALUE_BYTES, header->value.data, header->value.len)
					  : *value_make(VALUE_NULL, "", 0);
		member->name = header->name.data;
		member->name_len = header->name.len;
	}
	return object;
}
