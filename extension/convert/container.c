/*
 * container.c
 *		Converts arrays, composites and hstore, part by part.
 *
 * A string in place of an array or an object is read as PostgreSQL's literal, such as {1,2} or
 * (1,x).
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "convert/container.h"
#include "convert/json_text.h"
#include "convert/text.h"
#include "convert/time_text.h"
#include "decode/field.h"

typedef struct ArrayParts
{
	Converter *element;
	Oid element_type;
	int16 len;
	bool byval;
	char align;
	bool can_nest; /* an array within the array is a dimension, not an element */
} ArrayParts;

typedef struct ArrayBuild
{
	int ndims;
	int dims[MAXDIM];
	Datum *values;
	bool *nulls;
	int count;
} ArrayBuild;

typedef struct CompositeParts
{
	TupleDesc desc;
	Converter **attributes; /* NULL for a dropped one */
	Field **fields;
	Field *root;
	const Value *object;
} CompositeParts;

static void
collect_elements(const ArrayParts *parts, ArrayBuild *build, const Value *array, int dim)
{
	if (array->kind != VALUE_ARRAY || value_count_children(array) != build->dims[dim])
		ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
				errmsg("nested arrays must all have the same length and depth"));
	for_each_child (child, array)
	{
		NullableDatum element;

		convert_check_memory();
		if (dim + 1 < build->ndims)
		{
			collect_elements(parts, build, child, dim + 1);
			continue;
		}
		if (parts->can_nest && child->kind == VALUE_ARRAY)
			ereport(ERROR, errcode(ERRCODE_ARRAY_SUBSCRIPT_ERROR),
					errmsg("nested arrays must all have the same depth, of at most %d", MAXDIM));
		element = convert(parts->element, child);
		build->values[build->count] = element.value;
		build->nulls[build->count++] = element.isnull;
	}
}

static Datum
convert_array(Converter *converter, const Value *value)
{
	const ArrayParts *parts = converter->parts;
	int lower_bounds[MAXDIM];
	ArrayBuild build = {0};

	if (value->kind != VALUE_ARRAY && converter->options.takes_one_element)
	{
		NullableDatum only = convert(parts->element, value);

		return PointerGetDatum(construct_md_array(&only.value, &only.isnull, 1, &(int){1},
												  &(int){1}, parts->element_type, parts->len,
												  parts->byval, parts->align));
	}
	if (value->kind != VALUE_ARRAY)
		return convert_by_input(converter, value);

	/* The first element of each level gives the dimensions. */
	for (const Value *level = value; build.ndims < MAXDIM; level++)
	{
		lower_bounds[build.ndims] = 1;
		build.dims[build.ndims++] = value_count_children(level);
		if (!parts->can_nest || level->span == 1 || level[1].kind != VALUE_ARRAY)
			break;
	}
	build.values = palloc(value->span * sizeof(Datum));
	build.nulls = palloc(value->span * sizeof(bool));
	collect_elements(parts, &build, value, 0);
	return PointerGetDatum(construct_md_array(build.values, build.nulls, build.ndims, build.dims,
											  lower_bounds, parts->element_type, parts->len,
											  parts->byval, parts->align));
}

void
container_prepare_array(Converter *converter, Oid element_type, Converter *element)
{
	ArrayParts *parts = palloc(sizeof(ArrayParts));

	parts->element = element;
	parts->element_type = element_type;
	parts->can_nest =
		element->type != JSONOID && element->type != JSONBOID && element->convert != convert_array;
	get_typlenbyvalalign(element_type, &parts->len, &parts->byval, &parts->align);
	converter->parts = parts;
	converter->times = element->times;
	converter->convert = convert_array;
}

static const Value *
load_object(void *parts)
{
	return ((CompositeParts *) parts)->object;
}

static Datum
convert_composite(Converter *converter, const Value *value)
{
	CompositeParts *parts = converter->parts;
	int natts = parts->desc->natts;
	bool any_found = false;
	Datum *values;
	bool *nulls;

	if (value->kind != VALUE_OBJECT)
		return convert_by_input(converter, value);

	check_stack_depth();
	parts->object = value;
	field_reset(parts->root);
	values = palloc(natts * sizeof(Datum));
	nulls = palloc(natts * sizeof(bool));
	for (int i = 0; i < natts; i++)
	{
		NullableDatum attribute = {0, true};

		if (parts->attributes[i] != NULL)
		{
			const Value *member = field_value(parts->fields[i]);

			any_found |= member != NULL;
			attribute = convert(parts->attributes[i], member);
		}
		values[i] = attribute.value;
		nulls[i] = attribute.isnull;
	}
	if (!any_found && value->span > 1)
		convert_refuse(converter, value, "None of its fields is an attribute of that type.");
	return HeapTupleGetDatum(heap_form_tuple(parts->desc, values, nulls));
}

void
container_prepare_composite(Converter *converter, TupleDesc desc, Converter **attributes)
{
	CompositeParts *parts = palloc(sizeof(CompositeParts));

	parts->desc = desc;
	parts->attributes = attributes;
	parts->fields = palloc0(parts->desc->natts * sizeof(Field *));
	parts->root = field_root(format_type_be(converter->type), load_object, parts);
	for (int i = 0; i < parts->desc->natts; i++)
	{
		if (attributes[i] == NULL)
			continue;
		parts->fields[i] = field_child(parts->root, NameStr(TupleDescAttr(desc, i)->attname));
		if (parts->attributes[i]->times != 0)
			converter->times |= parts->attributes[i]->times | TIMES_AMONG_OTHERS;
	}
	converter->parts = parts;
	converter->convert = convert_composite;
}

static void
append_hstore_string(StringInfo literal, const Value *value)
{
	appendStringInfoChar(literal, '"');
	for (const char *c = value_to_cstring(value); *c != '\0'; c++)
		appendStringInfo(literal, *c == '"' || *c == '\\' ? "\\%c" : "%c", *c);
	appendStringInfoChar(literal, '"');
}

Datum
convert_hstore(Converter *converter, const Value *value)
{
	StringInfoData literal;

	if (value->kind != VALUE_OBJECT)
		return convert_by_input(converter, value);
	initStringInfo(&literal);
	for_each_child (member, value)
	{
		appendStringInfoString(&literal, literal.len > 0 ? "," : "");
		append_hstore_string(&literal, value_make(VALUE_STRING, member->name, member->name_len));
		appendStringInfoString(&literal, member->kind == VALUE_NULL ? "=>NULL" : "=>");
		if (member->kind != VALUE_NULL)
			append_hstore_string(&literal, value_with_text(member));
	}
	return InputFunctionCall(&converter->input, literal.data, converter->input_param, -1);
}
