/*
 * condition.c
 *		Conditions on a record:  test [AND test]...
 *
 *		path					a flag
 *		path = literal			also <> and !=
 *		path [NOT] IN (literal, ...)
 *		path IS [NOT] NULL
 *		path IS [NOT] DISTINCT FROM literal
 *
 * An absent field is null and, as in SQL, a null is neither equal nor unequal to anything.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"

#include "compat.h"
#include "path/condition.h"

typedef struct Parser
{
	const char *at;
	const char *setting;
} Parser;

pg_noreturn static void
report_syntax(const Parser *parser)
{
	ereport(
		ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		*parser->at == '\0' ? errmsg("%s ends too soon", parser->setting)
							: errmsg("invalid %s at \"%s\"", parser->setting, parser->at),
		errhint(
			"A condition is a path to a flag, path = 'x', path [NOT] IN ('x', 'y'), path IS [NOT] NULL or path IS [NOT] DISTINCT FROM 'x', or several joined by AND."));
}

static void
skip_space(Parser *parser)
{
	while (scanner_isspace(*parser->at))
		parser->at++;
}

static bool
take(Parser *parser, const char *token)
{
	size_t len = strlen(token);

	skip_space(parser);
	if (pg_strncasecmp(parser->at, token, len) != 0 ||
		(isalpha((unsigned char) token[0]) && isalnum((unsigned char) parser->at[len])))
		return false;
	parser->at += len;
	return true;
}

static void
expect(Parser *parser, const char *token)
{
	if (!take(parser, token))
		report_syntax(parser);
}

static void
parse_literal(Parser *parser, Test *test)
{
	const Value *literal = NULL;
	const char *start;
	size_t len = 0;

	skip_space(parser);
	start = parser->at;
	if (take(parser, "true"))
		literal = value_make(VALUE_BOOLEAN, "true", 4);
	else if (take(parser, "false"))
		literal = value_make(VALUE_BOOLEAN, "false", 5);
	else if (*parser->at == '\'')
	{
		char *text = scan_quoted(&parser->at);
		Bytes utf8 = text ? bytes_from_server(text, strlen(text)) : (Bytes){0};

		literal = text ? value_make(VALUE_STRING, utf8.data, utf8.len) : NULL;
	}
	else if ((len = strspn(parser->at, "-.0123456789")) > 0)
		literal = json_try_parse((Bytes){parser->at, len});
	if (literal == NULL)
		report_syntax(parser);
	parser->at += len;
	test->literals = lappend(test->literals, (Value *) literal);
	test->spellings = lappend(test->spellings, pnstrdup(start, parser->at - start));
}

/* Reads what follows IS. */
static void
parse_is(Parser *parser, Test *test)
{
	test->kind = TEST_NULL;
	test->negated = take(parser, "NOT");
	if (take(parser, "NULL"))
		return;
	expect(parser, "DISTINCT");
	expect(parser, "FROM");
	test->negated = !test->negated;
	if (take(parser, "NULL"))
		return;
	test->kind = TEST_SAME;
	parse_literal(parser, test);
}

static Test *
parse_test(Parser *parser, Paths *paths)
{
	Test *test = palloc0(sizeof(Test));

	skip_space(parser);
	if (*parser->at == '\0')
		report_syntax(parser);
	test->field = path_scan(paths, &parser->at);
	if (take(parser, "IS"))
	{
		parse_is(parser, test);
		return test;
	}

	test->negated = take(parser, "<>") || take(parser, "!=");
	if (test->negated || take(parser, "="))
	{
		test->kind = TEST_IN;
		parse_literal(parser, test);
		return test;
	}

	test->negated = take(parser, "NOT");
	if (take(parser, "IN"))
	{
		test->kind = TEST_IN;
		expect(parser, "(");
		do
			parse_literal(parser, test);
		while (take(parser, ","));
		expect(parser, ")");
	}
	else if (test->negated)
		report_syntax(parser);
	return test;
}

Condition *
condition_parse(Paths *paths, const char *text, const char *setting)
{
	Condition *condition = palloc0(sizeof(Condition));
	Parser parser = {text, setting};

	condition->setting = setting;
	do
		condition->tests = lappend(condition->tests, parse_test(&parser, paths));
	while (take(&parser, "AND"));
	if (*parser.at != '\0')
		report_syntax(&parser);
	return condition;
}

static bool
read_flag(const Value *value, bool *flag)
{
	return !value_is_container(value) && strlen(value->text) == value->len &&
		   parse_bool_with_len(value->text, value->len, flag);
}

/* The length of a number's text without a fraction of zeros. */
static uint32
significant_len(const Value *number)
{
	uint32 len = number->len;

	if (memchr(number->text, '.', len) == NULL || strpbrk(number->text, "eE") != NULL)
		return len;
	while (number->text[len - 1] == '0')
		len--;
	return number->text[len - 1] == '.' ? len - 1 : len;
}

/* Quotes make no difference: 1 equals "1" and 1.0, and true equals "True". */
static bool
equals(const Value *value, const Value *literal)
{
	bool as_numbers = value->kind == VALUE_NUMBER || literal->kind == VALUE_NUMBER;
	uint32 len = as_numbers ? significant_len(value) : value->len;
	bool flag;

	if (literal->kind == VALUE_BOOLEAN)
		return read_flag(value, &flag) && flag == (literal->text[0] == 't');
	return len == (as_numbers ? significant_len(literal) : literal->len) &&
		   memcmp(value->text, literal->text, len) == 0;
}

bool
test_accepts(const Test *test, const Value *value)
{
	ListCell *cell;
	bool flag;

	if (test->kind == TEST_NULL)
		return value_is_null(value) != test->negated;
	if (value_is_null(value))
		return test->kind == TEST_SAME && test->negated;
	if (value_is_container(value))
		return false;
	if (test->kind == TEST_FLAG)
		return read_flag(value, &flag) && flag;
	foreach (cell, test->literals)
		if (equals(value, lfirst(cell)))
			return !test->negated;
	return test->negated;
}

bool
test_holds(const Test *test, const char *setting)
{
	const Value *value = field_value(test->field);
	bool flag;

	if (value == NULL)
		field_check_reachable(test->field);
	if (test->kind == TEST_NULL || value_is_null(value))
		return test_accepts(test, value);
	if (value_is_container(value))
		ereport(ERROR, errcode(ERRCODE_SQL_JSON_SCALAR_REQUIRED),
				errmsg("%s is %s, which %s cannot test", field_path(test->field),
					   value_kind_name(value), setting));
	if (test->kind != TEST_FLAG)
		return test_accepts(test, value);
	if (!read_flag(value, &flag))
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("%s is neither true nor false: \"%s\"", field_path(test->field),
					   excerpt(value->text, value->len)),
				errhint("If any value counts, write %s => '%s IS NOT NULL'.", setting,
						field_path(test->field)));
	return flag;
}

bool
condition_holds(const Condition *condition, const Field *untested)
{
	ListCell *cell;

	foreach (cell, condition->tests)
		if (field_top(((Test *) lfirst(cell))->field) != untested &&
			!test_holds(lfirst(cell), condition->setting))
			return false;
	return true;
}
