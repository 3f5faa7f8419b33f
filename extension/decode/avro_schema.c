/*
 * avro_schema.c
 *		Compiles an Avro schema, with its logical types and those of Kafka Connect.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"

#include "decode/avro_schema.h"
#include "decode/connect_types.h"
#include "decode/json_document.h"

static const struct
{
	const char *name;
	Oid type;
} kinds[] = {
	[AVRO_NULL] = {"null", TEXTOID},      [AVRO_BOOLEAN] = {"boolean", BOOLOID},
	[AVRO_INT] = {"int", INT4OID},        [AVRO_LONG] = {"long", INT8OID},
	[AVRO_FLOAT] = {"float", FLOAT4OID},  [AVRO_DOUBLE] = {"double", FLOAT8OID},
	[AVRO_BYTES] = {"bytes", BYTEAOID},   [AVRO_STRING] = {"string", TEXTOID},
	[AVRO_RECORD] = {"record", JSONBOID}, [AVRO_ENUM] = {"enum", TEXTOID},
	[AVRO_FIXED] = {"fixed", BYTEAOID},   [AVRO_ARRAY] = {"array", JSONBOID},
	[AVRO_MAP] = {"map", JSONBOID},
};

static const struct
{
	const char *name;
	AvroKind on; /* the kind that it can annotate */
	Encoding encoding;
	Oid type;
	AvroKind becomes; /* the kind that it is read as; 0 if that stays */
	int size;         /* that a fixed must have; 0 if any will do */
} logical_types[] = {
	{"date", AVRO_INT, ENCODING_EPOCH_DAYS, DATEOID},
	{"time-millis", AVRO_INT, ENCODING_MILLISECONDS, TIMEOID},
	{"time-micros", AVRO_LONG, ENCODING_MICROSECONDS, TIMEOID},
	{"timestamp-millis", AVRO_LONG, ENCODING_EPOCH_MS, TIMESTAMPTZOID},
	{"timestamp-micros", AVRO_LONG, ENCODING_EPOCH_US, TIMESTAMPTZOID},
	{"timestamp-nanos", AVRO_LONG, ENCODING_EPOCH_NS, TIMESTAMPTZOID},
	{"local-timestamp-millis", AVRO_LONG, ENCODING_EPOCH_MS, TIMESTAMPOID},
	{"local-timestamp-micros", AVRO_LONG, ENCODING_EPOCH_US, TIMESTAMPOID},
	{"local-timestamp-nanos", AVRO_LONG, ENCODING_EPOCH_NS, TIMESTAMPOID},
	{"decimal", AVRO_BYTES, ENCODING_DECIMAL, NUMERICOID},
	{"decimal", AVRO_FIXED, ENCODING_DECIMAL, NUMERICOID},
	{"big-decimal", AVRO_BYTES, ENCODING_NONE, NUMERICOID, AVRO_BIG_DECIMAL},
	{"uuid", AVRO_STRING, ENCODING_NONE, UUIDOID},
	{"uuid", AVRO_FIXED, ENCODING_NONE, UUIDOID, AVRO_UUID, UUID_LEN},
	{"duration", AVRO_FIXED, ENCODING_NONE, INTERVALOID, AVRO_DURATION, 12},
};

typedef struct Compiler
{
	List *named; /* the named types so far, the latest first */
} Compiler;

static const AvroType *compile(Compiler *compiler, const Value *source, const char *scope);

pg_noreturn static void
refuse(const char *why)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid Avro schema"),
			errdetail("%s", why));
}

static const Value *
required(const Value *source, const char *name, ValueKind kind)
{
	const Value *member = value_member(source, name);

	if (member == NULL || member->kind != kind)
		refuse(psprintf("%s lacks \"%s\", which must be %s.", excerpt(source->text, source->len),
						name, value_kind_name(&(Value){.kind = kind})));
	return member;
}

static Bytes
copy_text(const Value *value)
{
	return bytes_copy((Bytes){value->text, value->len});
}

static char *
qualify(const char *scope, const char *name)
{
	return strchr(name, '.') != NULL || scope[0] == '\0' ? pstrdup(name)
														 : psprintf("%s.%s", scope, name);
}

static const AvroType *
find_named(const Compiler *compiler, const Value *name, const char *scope)
{
	const char *candidates[] = {qualify(scope, name->text), name->text};
	ListCell *cell;

	for (size_t i = 0; i < lengthof(candidates); i++)
		foreach (cell, compiler->named)
			if (strcmp(((AvroType *) lfirst(cell))->full_name, candidates[i]) == 0)
				return lfirst(cell);
	refuse(psprintf("Type \"%s\" is not defined.", excerpt(name->text, name->len)));
}

/* Names a type so that later ones can refer to it.  Returns the namespace for those inside it. */
static const char *
define(Compiler *compiler, AvroType *type, const Value *source, const char *scope)
{
	const Value *own = value_member(source, "namespace");
	const char *dot;

	type->full_name = qualify(own != NULL && own->kind == VALUE_STRING ? own->text : scope,
							  required(source, "name", VALUE_STRING)->text);
	compiler->named = lcons(type, compiler->named);
	dot = strrchr(type->full_name, '.');
	return pnstrdup(type->full_name, dot != NULL ? dot - type->full_name : 0);
}

static AvroType *
make_type(AvroKind kind, Oid sql_type, int room)
{
	AvroType *type = palloc(sizeof(AvroType));

	*type = (AvroType){kind,
					   {ENCODING_NONE, sql_type},
					   .names = palloc(room * sizeof(Bytes)),
					   .types = palloc(room * sizeof(AvroType *))};
	return type;
}

/* For a union of one type and null, returns that type.  Any other is returned as it is. */
static const AvroType *
without_null(const AvroType *type)
{
	if (type->kind != AVRO_UNION || type->count == 0 || type->count > 2)
		return type;
	if (type->count == 1 || type->types[1]->kind == AVRO_NULL)
		return type->types[0];
	return type->types[0]->kind == AVRO_NULL ? type->types[1] : type;
}

static const AvroType *
compile_union(Compiler *compiler, const Value *source, const char *scope)
{
	AvroType *type = make_type(AVRO_UNION, JSONBOID, value_count_children(source));

	for_each_child (branch, source)
		if ((type->types[type->count++] = compile(compiler, branch, scope))->kind == AVRO_UNION)
			refuse("A union holds another.");
	type->declared.sql_type = without_null(type)->declared.sql_type;
	return type;
}

static void
compile_parts(Compiler *compiler, AvroType *type, const Value *source, const char *scope)
{
	const Value *size;

	switch (type->kind)
	{
		case AVRO_RECORD:
			for_each_child (field, required(source, "fields", VALUE_ARRAY))
			{
				type->names[type->count] = copy_text(required(field, "name", VALUE_STRING));
				type->types[type->count++] = compile(compiler, value_member(field, "type"), scope);
			}
			break;
		case AVRO_ENUM:
			for_each_child (symbol, required(source, "symbols", VALUE_ARRAY))
				type->names[type->count++] = copy_text(symbol);
			break;
		case AVRO_FIXED:
			size = required(source, "size", VALUE_NUMBER);
			if (size->len > 9 || strspn(size->text, "0123456789") != size->len)
				refuse("A fixed has an invalid size.");
			type->count = strtol(size->text, NULL, 10);
			break;
		case AVRO_ARRAY:
			type->types[0] = compile(compiler, value_member(source, "items"), scope);
			type->declared.sql_type = schema_array_type(type->types[0]->declared.sql_type);
			break;
		case AVRO_MAP:
			type->types[0] = compile(compiler, value_member(source, "values"), scope);
			break;
		default:
			break;
	}
}

/* As the specification says, a logical type that is unknown or does not fit is ignored. */
static void
find_declared_type(AvroType *type, const Value *source)
{
	const Value *scale = value_member(source, "scale");
	const Value *connect_name = value_member(source, "connect.name");
	DeclaredType by_connect;

	for (size_t i = 0; i < lengthof(logical_types); i++)
	{
		if (!value_is_text(value_member(source, "logicalType"), logical_types[i].name) ||
			logical_types[i].on != type->kind ||
			(logical_types[i].size != 0 && logical_types[i].size != type->count))
			continue;
		type->declared = (DeclaredType){logical_types[i].encoding, logical_types[i].type,
										scale != NULL ? scale_from_value(scale) : 0};
		if (logical_types[i].becomes != 0)
			type->kind = logical_types[i].becomes;
	}

	if (connect_name == NULL && type->full_name != NULL)
		connect_name = value_make(VALUE_STRING, type->full_name, strlen(type->full_name));
	if (type->declared.encoding != ENCODING_DECIMAL &&
		(connect_logical_type(connect_name, value_member(source, "connect.parameters"),
							  &by_connect) ||
		 (type->kind == AVRO_INT &&
		  connect_basic_type(value_member(source, "connect.type"), &by_connect))))
		type->declared = by_connect;
}

/* The recursion is bounded by the depth of the JSON. */
static const AvroType *
compile(Compiler *compiler, const Value *source, const char *scope)
{
	const Value *name =
		source != NULL && source->kind == VALUE_OBJECT ? value_member(source, "type") : source;
	const Value *parts = value_member(source, "fields");
	AvroKind kind = 0;
	AvroType *type;

	CHECK_FOR_INTERRUPTS();
	if (name == NULL || (name->kind != VALUE_STRING && !value_is_container(name)))
		refuse("A type is missing, or is neither a name, an object nor a union.");
	if (source->kind == VALUE_ARRAY)
		return compile_union(compiler, source, scope);
	if (value_is_container(name))
		return compile(compiler, name, scope);

	while (kind < lengthof(kinds) && !value_is_text(name, kinds[kind].name))
		kind++;
	if (value_is_text(name, "error") && parts != NULL)
		kind = AVRO_RECORD;
	if (kind == lengthof(kinds))
		return find_named(compiler, name, scope);

	if (kind == AVRO_ENUM)
		parts = value_member(source, "symbols");
	type = make_type(kind, kinds[kind].type, 1 + (parts != NULL ? value_count_children(parts) : 0));
	if (kind == AVRO_RECORD || kind == AVRO_ENUM || kind == AVRO_FIXED)
		scope = define(compiler, type, source, scope);
	compile_parts(compiler, type, source, scope);
	find_declared_type(type, source);
	return type;
}

List *
avro_schema_fields(const AvroType *type, List *path)
{
	List *fields = NIL;

	type = without_null(type);
	for (int i = 0; type->kind == AVRO_RECORD && i < type->count; i++)
	{
		if (path == NIL)
			fields = schema_add_field(fields, type->names[i], type->types[i]->declared.sql_type);
		else if (bytes_equal_text(type->names[i], linitial(path)))
			return avro_schema_fields(type->types[i], list_copy_tail(path, 1));
	}
	return fields;
}

const AvroType *
avro_schema_compile(List *texts)
{
	const AvroType *root = NULL;
	Compiler compiler = {NIL};
	ListCell *cell;

	foreach (cell, texts)
	{
		const Bytes *text = lfirst(cell);
		const Value *source = json_try_parse(*text);

		/* A primitive type may be just its name. */
		if (source == NULL && text->len > 0 && isalpha((unsigned char) text->data[0]) &&
			memchr(text->data, '{', text->len) == NULL)
			source = value_make(VALUE_STRING, text->data, text->len);
		if (source == NULL)
			refuse("It is not JSON.");
		root = compile(&compiler, source, "");
	}
	return root;
}
