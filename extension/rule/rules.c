/*
 * rules.c
 *		The list of rules.
 */
#include "postgres.h"

#include "catalog/settings.h"
#include "envelope/envelopes.h"
#include "rule/rules.h"

#define RULES(X) X(upsert_rule) X(patch_rule) X(sequence_rule) X(append_rule)

#define DECLARE(rule) extern const Rule rule;
#define ADDRESS(rule) &(rule),

RULES(DECLARE)
static const Rule *const rules[] = {RULES(ADDRESS)};

const Rule *
rule_named(const char *mode)
{
	const char *names[lengthof(rules) + 1] = {0};

	for (size_t i = 0; i < lengthof(rules); i++)
		names[i] = rules[i]->name;
	return rules[setting_choice("mode", names, mode)];
}

void
rule_check_command(const Sink *sink, Command command, const char *what)
{
	if (!(rule_named(sink->mode)->commands & command))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s does not work in mode \"%s\"", what, sink->mode),
				errdetail("In that mode a row is not just the greatest of its records."));
}

pg_noreturn static void
refuse_positions(const char *envelope)
{
	const char *names[lengthof(rules) + 1] = {0};
	int count = 0;

	for (size_t i = 0; i < lengthof(rules); i++)
		if (rules[i]->versions_can_be_global)
			names[count++] = rules[i]->name;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("envelope \"%s\" needs mode %s", envelope, choices_to_text(names)));
}

void
rule_check_settings(const Sink *sink)
{
	const Rule *own = rule_named(sink->mode);

	for (size_t i = 0; i < lengthof(rules); i++)
		if (rules[i] != own)
			settings_require(sink, rules[i]->other_checks);
	if (envelope_named(sink->envelope)->has_positions && !own->versions_can_be_global)
		refuse_positions(sink->envelope);
	settings_require(sink, own->checks);
}
