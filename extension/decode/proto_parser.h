/*
 * proto_parser.h
 *		The C interface to libprotobuf's parser of .proto texts.
 *
 * Nothing behind it calls PostgreSQL or opens a file, and no exception comes out of it.
 */
#ifndef LWW_PROTO_PARSER_H
#define LWW_PROTO_PARSER_H

#include <stdbool.h>
#include <stddef.h>

#define PROTO_MAX_NAME_BYTES 1024

typedef struct ProtoParse
{
	/* A FileDescriptorProto whose type names are as written; good until the next call. */
	const char *descriptor;
	size_t len;

	bool is_out_of_memory;
	char error[256]; /* if there is no descriptor; in ASCII */
} ProtoParse;

#ifdef __cplusplus
extern "C"
#endif
	ProtoParse
	proto_parser_run(const char *text, size_t len);

#endif
