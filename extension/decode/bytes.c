/*
 * bytes.c
 *		Copies Bytes, and converts them to and from text.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "compat.h"
#include "decode/bytes.h"

#define EXCERPT_BYTES 60

Bytes
bytes_copy(Bytes bytes)
{
	char *copy;

	if (bytes.data == NULL)
		return bytes;
	copy = memcpy(palloc(bytes.len + 1), bytes.data, bytes.len);
	copy[bytes.len] = '\0';
	return (Bytes){copy, bytes.len};
}

bytea *
bytes_to_bytea(Bytes bytes)
{
	return (bytea *) cstring_to_text_with_len(bytes.data, bytes.len);
}

char *
bytes_to_server(Bytes utf8)
{
	int encoding = GetDatabaseEncoding();
	size_t room = (size_t) utf8.len * MAX_CONVERSION_GROWTH + 1;
	Oid conversion;
	char *result;

	if (!pg_verify_mbstr(PG_UTF8, utf8.data, utf8.len, true))
		return NULL;
	if (encoding == PG_UTF8 || encoding == PG_SQL_ASCII)
		return pnstrdup(utf8.data, utf8.len);

	conversion = FindDefaultConversionProc(PG_UTF8, encoding);
	if (!OidIsValid(conversion) || !AllocSizeIsValid(room))
		return NULL;
	result = palloc(room);
	if (pg_do_encoding_conversion_buf(conversion, PG_UTF8, encoding, (unsigned char *) utf8.data,
									  utf8.len, (unsigned char *) result, room, true) < utf8.len)
		return NULL;
	return result;
}

Bytes
bytes_from_server(const char *string, int len)
{
	const char *utf8 = pg_server_to_any(string, len, PG_UTF8);

	return (Bytes){utf8, utf8 == string ? len : strlen(utf8)};
}

char *
bytes_to_base64(Bytes bytes)
{
	int room = pg_b64_enc_len(bytes.len);
	char *text = palloc(room + 1);

	text[pg_b64_encode((const uint8 *) bytes.data, bytes.len, text, room)] = '\0';
	return text;
}

bool
bytes_from_base64(const char *text, int len, Bytes *bytes)
{
	char *data = palloc(len);

	*bytes = (Bytes){data, pg_b64_decode(text, len, (uint8 *) data, len)};
	return bytes->len >= 0;
}

char *
excerpt(const char *text, int len)
{
	int shown = Min(len, EXCERPT_BYTES);
	StringInfoData result;
	char *converted;

	/* Do not cut a character of UTF-8 in two. */
	while (shown > 0 && shown < len && (text[shown] & 0xC0) == 0x80)
		shown--;
	converted = bytes_to_server((Bytes){text, shown});

	initStringInfo(&result);
	if (converted != NULL)
		appendStringInfoString(&result, converted);
	for (int i = 0; converted == NULL && i < shown; i++)
		appendStringInfo(&result, text[i] >= ' ' && text[i] <= '~' ? "%c" : "\\x%02x",
						 (unsigned char) text[i]);
	if (shown < len)
		appendStringInfoString(&result, "...");
	return result.data;
}
