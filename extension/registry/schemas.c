/*
 * schemas.c
 *		A sink's decoders, with the schemas that it is given and those of its server's registry.
 *
 * The setting "schemas" is a JSON object.  The members "value" and "key" are the schemas of records
 * that name none.  A member whose name is an id is the schema with that id, and one whose name ends
 * in .proto is a file that Protobuf schemas may import.  "value_message" and "key_message" say
 * which Protobuf message a record is.
 */
#include "postgres.h"

#include "registry/cache.h"
#include "registry/schemas.h"

typedef struct GivenSchema
{
	char *id;
	const WriterSchema *schema;
} GivenSchema;

typedef struct SinkSchemas
{
	SchemaFinder finder;
	List *given;
	SchemaCache *cache;
	bool guesses_keys;
} SinkSchemas;

static const WriterSchema *
find_schema(SchemaFinder *finder, const SchemaId *id)
{
	const SinkSchemas *schemas = (SinkSchemas *) finder;
	const char *text = schemas->given != NIL ? schema_id_text(id) : NULL;
	const WriterSchema *schema;
	ListCell *cell;

	foreach (cell, schemas->given)
		if (pg_strcasecmp(((GivenSchema *) lfirst(cell))->id, text) == 0)
			return ((GivenSchema *) lfirst(cell))->schema;
	if (schemas->cache != NULL && (schema = cache_find(schemas->cache, id)) != NULL)
		return schema;
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("record names schema %s, which %s", schema_id_text(id),
				   schemas->cache != NULL ? "the registry does not have"
										  : "is not among the sink's schemas"),
			schemas->guesses_keys
				? errhint("If its key only happens to start like an id, set key_format.")
				: 0);
}

/* An Avro schema may be given as a JSON object or as a string.  Either way we take its text. */
static Bytes *
text_of(const Value *member)
{
	Bytes *text = palloc(sizeof(Bytes));

	if (member->len > SCHEMA_MAX_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a schema may have at most %d bytes", SCHEMA_MAX_BYTES));
	*text = (Bytes){member->text, member->len};
	return text;
}

static bool
is_import(const char *name)
{
	return strlen(name) > strlen(".proto") &&
		   strcmp(name + strlen(name) - strlen(".proto"), ".proto") == 0;
}

static bool
is_id(const char *name)
{
	return name[0] != '\0' &&
		   name[strspn(name, strlen(name) == 36 ? "0123456789abcdefABCDEF-" : "0123456789")] ==
			   '\0';
}

static void
add_error_context(void *name)
{
	errcontext("\"%s\" in schemas", (char *) name);
}

static const WriterSchema *
compile_given(const Value *all, const Value *member, const Format *format)
{
	ErrorContextCallback context = {error_context_stack, add_error_context,
									excerpt(member->name, member->name_len)};
	const WriterSchema *schema;
	List *imports = NIL;

	for_each_child (other, all)
		if (format->imports_files && is_import(pnstrdup(other->name, other->name_len)))
			imports = lappend(imports, text_of(other));
	error_context_stack = &context;
	schema = format->compile(lappend(imports, text_of(member)));
	error_context_stack = context.previous;
	return schema;
}

static void
take_given(Decoder *decoder, SinkSchemas *schemas, const Value *all, const Format *format)
{
	const Value *message = value_member(all, decoder->is_key ? "key_message" : "value_message");

	for_each_child (member, all)
	{
		char *name = pnstrdup(member->name, member->name_len);
		GivenSchema *given;

		if (strcmp(name, decoder->is_key ? "key" : "value") == 0)
			decoder->bare = compile_given(all, member, format);
		if (!is_id(name))
			continue;
		given = palloc(sizeof(GivenSchema));
		*given = (GivenSchema){name, compile_given(all, member, format)};
		schemas->given = lappend(schemas->given, given);
	}
	if (message != NULL && !value_is_container(message))
		decoder->bare_message = (Bytes){message->text, message->len};
}

static const Value *
read_setting(const Sink *sink)
{
	char *json = sink->schemas != NULL ? JsonbToCString(NULL, &sink->schemas->root, 0) : "{}";
	const Value *all = json_try_parse(bytes_from_server(json, strlen(json)));
	bool is_valid = all != NULL && all->kind == VALUE_OBJECT;

	for (const Value *member = all + 1; is_valid && member < all + all->span;
		 member += member->span)
	{
		char *name = pnstrdup(member->name, member->name_len);

		is_valid = is_id(name) || is_import(name) || strcmp(name, "value") == 0 ||
				   strcmp(name, "key") == 0 || strcmp(name, "value_message") == 0 ||
				   strcmp(name, "key_message") == 0;
	}
	if (!is_valid)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid schemas"),
			errhint(
				"Write it as {\"value\": schema}. It can also have \"key\", ids, files that end in .proto, \"value_message\" and \"key_message\"."));
	if (all->span > 1 && !format_needs_schemas(format_by_name(sink->format, false)) &&
		!format_needs_schemas(format_by_name(sink->key_format, true)))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("schemas needs the format \"avro\" or \"protobuf\""));
	return all;
}

/* With key_format "auto", a key that starts with a schema's id is read in the values' format. */
Decoder *
sink_decoder(const Sink *sink, bool is_key)
{
	Decoder *decoder = decoder_create(is_key ? sink->key_format : sink->format, is_key);
	bool borrows = decoder->format->borrows_schemas;
	const Format *format = borrows ? format_by_name(sink->format, false) : decoder->format;
	const Value *given = read_setting(sink);
	SinkSchemas *schemas;

	if (!format_needs_schemas(format))
		return decoder;
	schemas = palloc(sizeof(SinkSchemas));
	*schemas = (SinkSchemas){{find_schema}, .guesses_keys = borrows};
	take_given(decoder, schemas, given, format);
	if (decoder->bare == NULL && sink->server != NULL)
		schemas->cache = cache_for(sink->server, sink->owner);
	if (decoder->bare != NULL || schemas->given != NIL || schemas->cache != NULL)
		decoder->schemas = &schemas->finder;
	else if (!borrows)
		ereport(
			ERROR, errcode(ERRCODE_FDW_OPTION_NAME_NOT_FOUND),
			errmsg("%s \"%s\" needs a schema", is_key ? "key_format" : "format", format->name),
			errhint(
				"Give the sink a server with the option \"schema.registry.url\", or schemas => '{\"%s\": ...}'.",
				is_key ? "key" : "value"));
	return decoder;
}
