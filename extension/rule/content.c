/*
 * content.c
 *		Finds the columns that are a record's content, and works out their recipes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "map/column_map.h"
#include "map/value_hash.h"
#include "rule/content.h"

static uint64
add_json(uint64 hash, const JsonbValue *json)
{
	return hash_add_text(hash,
						 JsonbToCString(NULL, &JsonbValueToJsonb((JsonbValue *) json)->root, 0));
}

/* The settings that bear on every column. */
static uint64
hash_settings(const Sink *sink)
{
	const char *settings[] = {sink->format, sink->key_format, sink->envelope, sink->deleted_when,
							  sink->schemas != NULL ? JsonbToCString(NULL, &sink->schemas->root, 0)
													: NULL};
	uint64 hash = 0;

	for (size_t i = 0; i < lengthof(settings); i++)
		hash = hash_add_text(hash, settings[i]);
	return hash;
}

/* Adds how the column's entry in "columns" converts a value.  Where that is found is left out. */
static uint64
add_conversion(uint64 hash, Jsonb *columns, const char *name)
{
	JsonbValue *entry = columns != NULL
							? getKeyJsonValueFromContainer(&columns->root, name, strlen(name), NULL)
							: NULL;
	JsonbIterator *options;
	JsonbValue option;
	JsonbValue value;

	if (entry == NULL || entry->type != jbvBinary || !JsonContainerIsObject(entry->val.binary.data))
		return hash;
	options = JsonbIteratorInit(entry->val.binary.data);
	JsonbIteratorNext(&options, &option, true);
	while (JsonbIteratorNext(&options, &option, true) == WJB_KEY)
	{
		char *key = pnstrdup(option.val.string.val, option.val.string.len);

		JsonbIteratorNext(&options, &value, true);
		if (strcmp(key, "path") != 0 && strcmp(key, "field") != 0)
			hash = add_json(hash_add_text(hash, key), &value);
	}
	return hash;
}

/* A column that has been renamed tries its old name first, and so keeps its recipe. */
static int32
make_recipe(const SinkPlan *plan, const ColumnMap *map, uint64 hash)
{
	Form_pg_attribute attribute = layout_attribute(plan->layout, map->column);

	hash += plan->layout->columns[map->column].role;
	hash = hash_add_text(
		hash, format_type_extended(attribute->atttypid, attribute->atttypmod,
								   FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
	hash = hash_add_text(hash, map->by_name ? field_path(linitial(map->fields))
											: column_map_describe(map));
	return (int32) add_conversion(hash, plan->sink->columns, NameStr(attribute->attname));
}

int32
content_recipe(const SinkPlan *plan, int nth)
{
	return make_recipe(plan, &mapping_column_maps(plan->mapping)[nth], hash_settings(plan->sink));
}

Content *
content_of_plan(const SinkPlan *plan)
{
	const Layout *layout = plan->layout;
	const ColumnMap *maps = mapping_column_maps(plan->mapping);
	Content *content = palloc(sizeof(Content));
	uint64 settings = hash_settings(plan->sink);
	uint32 sum = 0;

	*content = (Content){.columns = palloc(layout->nmapped * sizeof(ContentColumn))};
	for (const ColumnMap *map = maps; map < maps + layout->nmapped; map++)
	{
		ContentColumn *column = &content->columns[content->ncolumns];

		if (map->fields == NIL || layout->columns[map->column].is_of_delivery)
			continue;
		*column = (ContentColumn){map->column, make_recipe(plan, map, settings),
								  getBaseType(layout_attribute(layout, map->column)->atttypid)};
		sum += column->recipe;
		content->ncolumns++;
	}
	content->id = sum != 0 ? (int32) sum : 1;
	return content;
}

Arg
content_recipes(const Content *content)
{
	Datum *recipes = palloc(content->ncolumns * sizeof(Datum));

	for (int i = 0; i < content->ncolumns; i++)
		recipes[i] = Int32GetDatum(content->columns[i].recipe);
	return arg_array(INT4OID, recipes, content->ncolumns);
}

bool
content_column_is_in(const ContentColumn *column, Datum recipes)
{
	ArrayType *array = DatumGetArrayTypeP(recipes);
	int count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));

	for (int i = 0; i < count; i++)
		if (((int32 *) ARR_DATA_PTR(array))[i] == column->recipe)
			return true;
	return false;
}

uint64
content_hash_column(const ContentColumn *column, NullableDatum value)
{
	return hash_add_value((uint32) column->recipe, column->type, value);
}
