/*
 * convert.c
 *		Chooses the conversion for a type, and for each type within it.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "convert/container.h"
#include "convert/convert.h"
#include "convert/datetime.h"
#include "convert/rounding.h"
#include "convert/scalar.h"

static ConvertFunction
builtin_conversion(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return convert_integer;
		case TEXTOID:
		case VARCHAROID:
		case BPCHAROID:
			return convert_string;
		case NAMEOID:
		case CHAROID:
			return convert_short_string;
		case MONEYOID:
			return convert_money;
		case NUMERICOID:
		case FLOAT4OID:
		case FLOAT8OID:
			return convert_fraction;
		case BITOID:
		case VARBITOID:
			return convert_bits;
		case UUIDOID:
			return convert_uuid;
		case JSONOID:
		case JSONBOID:
			return convert_json;
		case BYTEAOID:
			return convert_bytea;
		case DATEOID:
		case TIMEOID:
		case TIMETZOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case INTERVALOID:
			return convert_datetime;
		default:
			return convert_by_input;
	}
}

/* An extension's types have no fixed OIDs, and are known by their input functions. */
static ConvertFunction
extension_conversion(Oid input)
{
	const char *name = get_func_name(input);

	if (strcmp(name, "hstore_in") == 0)
		return convert_hstore;
	if (strcmp(name, "vector_in") == 0 || strcmp(name, "halfvec_in") == 0)
		return convert_string;
	return convert_by_input;
}

static void
prepare_array(Converter *converter)
{
	Oid element_type = get_element_type(converter->type);
	ConvertOptions options = converter->options;

	/* The encoding "json" applies to the whole array, and any other to its elements. */
	if (options.encoding == ENCODING_JSON)
		options.encoding = ENCODING_NONE;
	container_prepare_array(converter, element_type,
							converter_create(element_type, converter->typmod, &options));
}

static void
prepare_composite(Converter *converter)
{
	TupleDesc desc = lookup_rowtype_tupdesc_copy(converter->type, converter->typmod);
	Converter **attributes = palloc0(desc->natts * sizeof(Converter *));
	ConvertOptions options = {.strips_nul = converter->options.strips_nul,
							  .rounding = converter->options.rounding};

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(desc, i);

		if (!attribute->attisdropped)
			attributes[i] = converter_create(attribute->atttypid, attribute->atttypmod, &options);
	}
	container_prepare_composite(converter, desc, attributes);
}

Converter *
converter_create(Oid type, int32 typmod, const ConvertOptions *options)
{
	Converter *converter = palloc0(sizeof(Converter));
	Oid input;

	check_stack_depth();
	converter->context = CurrentMemoryContext;
	converter->typmod = typmod;
	if (options != NULL)
		converter->options = *options;
	converter->type = getBaseTypeAndTypmod(type, &converter->typmod);
	converter->domain = converter->type != type ? type : InvalidOid;
	getTypeInputInfo(converter->type, &input, &converter->input_param);
	fmgr_info(input, &converter->input);
	converter->convert = builtin_conversion(converter->type);
	converter->times = datetime_kind(converter->type);
	rounding_prepare(converter);

	if (type_is_array(converter->type) &&
		get_array_type(get_element_type(converter->type)) == converter->type)
		prepare_array(converter);
	else if (type_is_rowtype(converter->type))
		prepare_composite(converter);
	else if (type_is_range(converter->type))
		converter->times = converter_create(get_range_subtype(converter->type), -1, NULL)->times;
	else if (type_is_multirange(converter->type))
		converter->times = converter_create(get_multirange_range(converter->type), -1, NULL)->times;
	else if (converter->type >= FirstNormalObjectId)
		converter->convert = extension_conversion(input);
	return converter;
}
