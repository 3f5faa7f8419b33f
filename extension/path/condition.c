/*
 * condition.c
 *		Conditions on a record:  test [AND test]...
 *
 *		path					a flag
 *		path = literal			also <> and !=
 *		path [NOT] IN (literal, ...)
 *		path IS [NOT] NULL
 *
 * An absent field is null and, as in SQL, a null is neither equal nor unequal to anything.
 */
#include "postgres.h"

#include "parser/scansup.h"
#include "utils/builtins.h"

#include "compat.h"
#include "path/condition.h"

typedef enum TestKind
{
	TEST_FLAG,
	TEST_IN,
	TEST_NULL,
} TestKind;

typedef struct Test
{
	Field *field;
	TestKind kind;
	bool negated;
	List *literals; /* of Values */
} Test;

struct Condition
{
	const char *setting;
	List *tests;
};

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
			"A condition is a path to a flag, path = 'x', path [NOT] IN ('x', 'y') or path IS [NOT] NULL, or several joined by AND."));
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

static Value *
parse_literal(Parser *parser)
{
	const Value *literal = NULL;
	size_t len = 0;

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
	return (Value *) literal;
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
		test->kind = TEST_NULL;
		test->negated = take(parser, "NOT");
		expect(parser, "NULL");
		return test;
	}

	test->negated = take(parser, "<>") || take(parser, "!=");
	if (test->negated || take(parser, "="))
	{
		test->kind = TEST_IN;
		test->literals = list_make1(parse_literal(parser));
		return test;
	}

	test->negated = take(parser, "NOT");
	if (take(parser, "IN"))
	{
		test->kind = TEST_IN;
		expect(parser, "(");
		do
			test->literals = lappend(test->literals, parse_literal(parser));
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

static bool
test_holds(const Test *test, const char *setting)
{
	const Value *value = field_value(test->field);
	ListCell *cell;
	bool flag;

	if (value == NULL)
		field_check_reachable(test->field);
	if (test->kind == TEST_NULL)
		return value_is_null(value) != test->negated;
	if (value_is_null(value))
		return false;
	if (value_is_container(value))
		ereport(ERROR, errcode(ERRCODE_SQL_JSON_SCALAR_REQUIRED),
				errmsg("%s is %s, which %s cannot test", field_path(test->field),
					   value_kind_name(value), setting));
	if (test->kind == TEST_FLAG)
	{
		if (!read_flag(value, &flag))
			ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
					errmsg("%s is neither true nor false: \"%s\"", field_path(test->field),
						   excerpt(value->text, value->len)),
					errhint("If any value counts, write %s => '%s IS NOT NULL'.", setting,
							field_path(test->field)));
		return flag;
	}
	foreach (cell, test->literals)
		if (equals(value, lfirst(cell)))
			return !test->negated;
	return test->negated;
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
