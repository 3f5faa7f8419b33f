/*
 * sanitizer_memory.c
 *		Lets AddressSanitizer see inside the extension's memory contexts.  Only in test builds.
 *
 * A context carves its chunks out of large blocks, in which an overrun goes unnoticed.  But a
 * chunk above a quarter of the largest block is a malloc of its own.  So the linker sends our
 * calls here, and we make that block tiny.
 */
#include "postgres.h"

#include "utils/memutils.h"

/* A header and four chunks of 8 bytes.  A server with assertions allows no less than 1024. */
#ifdef USE_ASSERT_CHECKING
#define BLOCK_BYTES 1024
#else
#define BLOCK_BYTES 160
#endif

extern __typeof__(AllocSetContextCreateInternal) __real_AllocSetContextCreateInternal;
extern __typeof__(AllocSetContextCreateInternal) __wrap_AllocSetContextCreateInternal;

MemoryContext
__wrap_AllocSetContextCreateInternal(MemoryContext parent, const char *name, Size min_bytes,
									 Size first_block, Size max_block)
{
	return __real_AllocSetContextCreateInternal(parent, name, 0, BLOCK_BYTES, BLOCK_BYTES);
}
