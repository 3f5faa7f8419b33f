/*
 * json_parser.cpp
 *		Walks a JSON text with simdjson's On-Demand parser, and lays it out as Values.
 *
 * On-Demand checks only what it is asked for, so everything is asked for: a record that is
 * broken anywhere is refused.  Numbers are kept as text, whatever their size.
 */
#include <algorithm>
#include <cstring>
#include <simdjson.h>

#include "decode/json_parser.h"

namespace
{
namespace ondemand = simdjson::ondemand;

static_assert(JSON_PADDING > simdjson::SIMDJSON_PADDING, "room for the closing bracket");

/* The parser's buffers grow with the text; those of a large one are given back. */
constexpr size_t kept_capacity = 1 << 20;
ondemand::parser parser;

bool
is_space(char c)
{
	return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

/* simdjson checks a number only by converting it, which fails for one of many digits. */
bool
is_number(std::string_view text)
{
	size_t at = 0;
	auto take = [&](char a, char b)
	{ return at < text.size() && (text[at] == a || text[at] == b) && ++at; };
	auto take_digits = [&]
	{
		size_t start = at;

		while (at < text.size() && text[at] >= '0' && text[at] <= '9')
			at++;
		return at > start;
	};

	take('-', '-');
	if (!take('0', '0') && !take_digits())
		return false;
	if (take('.', '.') && !take_digits())
		return false;
	if (take('e', 'E'))
	{
		take('+', '-');
		if (!take_digits())
			return false;
	}
	return at == text.size();
}

struct Walker
{
	JsonParse &parse;
	ondemand::document &document;
	char *scalars;
	size_t count = 0;
	JsonStatus failure = JSON_MALFORMED;

	/* Copies a text out of the parser's buffers, which the next call overwrites. */
	const char *
	keep(std::string_view text)
	{
		char *kept = scalars;

		memcpy(kept, text.data(), text.size());
		kept[text.size()] = '\0';
		scalars += text.size() + 1;
		return kept;
	}

	bool
	fail(JsonStatus status)
	{
		failure = status;
		return false;
	}

	/* A fault that is met only at the bracket behind the text means that the text ends early. */
	bool
	fail_at(JsonStatus status, const char *token)
	{
		if (token >= parse.text + parse.len)
			return fail(JSON_ENDS_EARLY);
		parse.failed_at = std::max<ptrdiff_t>(token - parse.text, 0);
		return fail(status);
	}

	/* After an error in the structure, simdjson's location is the token that it has refused. */
	bool
	fail_here()
	{
		const char *token;

		return document.current_location().get(token) ? fail(JSON_ENDS_EARLY)
													  : fail_at(JSON_MALFORMED, token);
	}

	bool
	walk_scalar(ondemand::value &source, std::string_view token, Value &value)
	{
		if (token[0] == '"')
		{
			const char *quote = token.data();

			value.kind = VALUE_STRING;
			if (source.get_string().get(token))
				return fail_at(JSON_BAD_ESCAPE, quote);
		}
		else
		{
			while (is_space(token.back()))
				token.remove_suffix(1);
			if (is_number(token))
				value.kind = VALUE_NUMBER;
			else if (token == "true" || token == "false")
				value.kind = VALUE_BOOLEAN;
			else if (token != "null")
				return fail_at(JSON_BAD_VALUE, token.data());
		}
		value.text = keep(token);
		value.len = token.size();
		return true;
	}

	bool
	walk_object(ondemand::value &source, int depth)
	{
		ondemand::object object;

		if (source.get_object().get(object))
			return fail_here();
		for (auto member : object)
		{
			ondemand::field field;
			std::string_view name;

			if (std::move(member).get(field))
				return fail_here();

			const char *quote = field.key().raw() - 1;

			if (field.unescaped_key().get(name))
				return fail_at(JSON_BAD_ESCAPE, quote);
			if (!walk(field.value(), {keep(name), name.size()}, depth))
				return false;
		}
		return true;
	}

	bool
	walk_array(ondemand::value &source, int depth)
	{
		ondemand::array array;

		if (source.get_array().get(array))
			return fail_here();
		for (auto element : array)
		{
			ondemand::value value;

			if (element.get(value))
				return fail_here();
			if (!walk(value, {}, depth))
				return false;
		}
		return true;
	}

	bool
	walk(ondemand::value &source, std::string_view name, int depth)
	{
		std::string_view token = source.raw_json_token();
		size_t first = count;
		const char *end;

		if (count == parse.max_values)
			return fail(JSON_VALUES_FULL);

		Value &value = parse.values[count++];

		value = Value{};
		value.name = name.data();
		value.name_len = name.size();
		value.span = 1;
		if (token.empty() || token.data() >= parse.text + parse.len)
			return fail(JSON_ENDS_EARLY);
		if (token[0] != '{' && token[0] != '[')
			return walk_scalar(source, token, value);

		if (depth == VALUE_MAX_DEPTH)
			return fail(JSON_TOO_DEEP);
		value.kind = token[0] == '{' ? VALUE_OBJECT : VALUE_ARRAY;
		if (!(token[0] == '{' ? walk_object(source, depth + 1) : walk_array(source, depth + 1)))
			return false;
		if (document.current_location().get(end))
			return fail(JSON_ENDS_EARLY);
		while (is_space(end[-1]))
			end--;
		value.text = token.data();
		value.len = end - token.data();
		value.span = count - first;
		return true;
	}
};

/*
 * The text is parsed inside a pair of brackets.  So a document that is a scalar needs no code
 * of its own, and every walk ends at a bracket, even in a text that was cut off.
 */
JsonStatus
parse_in_brackets(JsonParse &parse)
{
	ondemand::document document;
	ondemand::array brackets;
	Walker walker{parse, document, parse.scalars};
	const char *rest;

	parse.failed_at = 0;
	parse.text[-1] = '[';
	memset(parse.text + parse.len, ' ', JSON_PADDING);
	parse.text[parse.len] = ']';
	switch (
		parser.iterate(parse.text - 1, parse.len + 2, parse.len + 1 + JSON_PADDING).get(document))
	{
		case simdjson::SUCCESS:
			break;
		case simdjson::UTF8_ERROR:
			return JSON_NOT_UTF8;
		case simdjson::UNCLOSED_STRING:
			return JSON_UNCLOSED_STRING;
		case simdjson::UNESCAPED_CHARS:
			return JSON_CONTROL_CHARACTER;
		case simdjson::MEMALLOC:
			return JSON_NO_MEMORY;
		default:
			return JSON_MALFORMED;
	}

	if (document.get_array().get(brackets))
		return JSON_MALFORMED;
	for (auto element : brackets)
	{
		ondemand::value value;

		if (walker.count > 0 && value_is_container(parse.values))
			return JSON_SEVERAL;
		if (element.get(value) || walker.count > 0)
		{
			walker.fail_here();
			return walker.failure;
		}
		if (!walker.walk(value, {}, 0))
			return walker.failure;
	}

	/* If anything is left, a bracket of the text's own has closed our opening one. */
	if (document.current_location().get(rest) == simdjson::SUCCESS)
	{
		parse.failed_at = std::string_view(parse.text, rest - parse.text).rfind(']');
		return JSON_MALFORMED;
	}
	return walker.count > 0 ? JSON_OK : JSON_EMPTY;
}
} // namespace

JsonStatus
json_parser_run(JsonParse *parse)
{
	JsonStatus status = parse_in_brackets(*parse);

	if (parser.capacity() > kept_capacity)
		parser = ondemand::parser();
	return status;
}
