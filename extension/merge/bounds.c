/*
 * bounds.c
 *		Keeps a target's floor and horizon, each as the texts of its version columns.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "catalog/role.h"
#include "merge/bounds.h"

static const Change *
version_from_texts(const Layout *layout, List *texts)
{
	Change *version;
	int level;

	if (texts == NIL)
		return NULL;
	version = change_create(layout);
	level = settings_pin_conversion();
	for (int i = 0; i < layout->nversions; i++)
	{
		Oid input;
		Oid parameter;

		getTypeInputInfo(layout->versions[i].type, &input, &parameter);
		change_set(
			version, layout->versions[i].column,
			(NullableDatum){OidInputFunctionCall(input, list_nth(texts, i), parameter, -1), false});
	}
	settings_restore(level);
	return version;
}

static Arg
version_to_texts(const Layout *layout, const Change *version)
{
	int level = settings_pin_conversion();
	List *texts = NIL;

	for (int i = 0; version != NULL && i < layout->nversions; i++)
	{
		Oid output;
		bool is_varlena;

		getTypeOutputInfo(layout->versions[i].type, &output, &is_varlena);
		texts = lappend(texts,
						OidOutputFunctionCall(output, version->values[layout->versions[i].column]));
	}
	settings_restore(level);
	return arg_strings(texts);
}

Bounds
bounds_load(const Layout *layout)
{
	Rows rows = catalog_query("SELECT floor, horizon FROM lww.target WHERE relation = $1",
							  arg_datum(REGCLASSOID, layout->relid));

	return (Bounds){
		.floor = version_from_texts(layout, rows_strings(rows, 0, "floor")),
		.horizon = version_from_texts(layout, rows_strings(rows, 0, "horizon")),
	};
}

void
bounds_store(const Layout *layout, const Bounds *bounds)
{
	catalog_query(
		"UPDATE lww.target SET floor = nullif($2, '{}'), horizon = nullif($3, '{}') WHERE relation = $1",
		arg_datum(REGCLASSOID, layout->relid), version_to_texts(layout, bounds->floor),
		version_to_texts(layout, bounds->horizon));
}
