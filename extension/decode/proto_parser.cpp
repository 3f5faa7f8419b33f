/*
 * proto_parser.cpp
 *		Turns a .proto text into a descriptor, for registries that give only the text.
 *
 * Of libprotobuf only the tokenizer and the parser are used.  No record ever reaches them.
 */
#include <cstdio>
#include <string>

#include <google/protobuf/compiler/parser.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include "decode/proto_parser.h"

namespace
{

namespace protobuf = google::protobuf;

/* The parser recurses into braces without checking its stack, so their depth is checked first. */
constexpr int max_depth = 30;

std::string descriptor;

struct FirstError : protobuf::io::ErrorCollector
{
	std::string text;

	void
	AddError(int line, int column, const std::string &message) override
	{
		if (text.empty())
			text = "Line " + std::to_string(line + 1) + ": " + message;
	}
};

bool
is_shallow(const char *text, size_t len, FirstError &error)
{
	protobuf::io::ArrayInputStream input(text, static_cast<int>(len));
	protobuf::io::Tokenizer tokens(&input, &error);
	int depth = 0;

	while (depth <= max_depth && tokens.Next())
	{
		depth += tokens.current().text == "{";
		depth -= tokens.current().text == "}" && depth > 0;
	}
	if (depth > max_depth)
		error.AddError(tokens.current().line, 0, "It is nested too deeply.");
	return error.text.empty();
}

void
parse(const char *text, size_t len, ProtoParse &result)
{
	protobuf::LogSilencer silencer;
	protobuf::io::ArrayInputStream input(text, static_cast<int>(len));
	FirstError error;
	protobuf::io::Tokenizer tokens(&input, &error);
	protobuf::compiler::Parser parser;
	protobuf::FileDescriptorProto file;

	parser.RecordErrorsTo(&error);
	if (is_shallow(text, len, error) && parser.Parse(&tokens, &file))
	{
		file.clear_source_code_info();
		descriptor = file.SerializePartialAsString();
		result.descriptor = descriptor.data();
		result.len = descriptor.size();
		return;
	}
	for (char &c : error.text)
		c = c >= ' ' && c <= '~' ? c : '?';
	snprintf(result.error, sizeof(result.error), "%s", error.text.c_str());
}

} // namespace

ProtoParse
proto_parser_run(const char *text, size_t len)
{
	ProtoParse result{};

	try
	{
		parse(text, len, result);
	}
	catch (const std::bad_alloc &)
	{
		result.is_out_of_memory = true;
	}
	catch (...)
	{
		snprintf(result.error, sizeof(result.error), "The parser has given up on it.");
	}
	return result;
}
