/*
 * binary.c
 *		Bytes that are written as text, and the numbers and bit strings that they can hold.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/numeric.h"

#include "compat.h"
#include "convert/binary.h"

#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* That is about 9,800 digits.  The work of reading a decimal grows with the square of its size. */
#define MAX_DECIMAL_BYTES 4096

pg_noreturn static void
refuse(const Value *value, const char *what)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
			errmsg("\"%s\" is not %s", excerpt(value->text, value->len), what));
}

bool
binary_could_be_base64(const Value *value)
{
	return value->kind == VALUE_STRING && value->len > 0 && value->len % 4 == 0 &&
		   strspn(value->text, BASE64_DIGITS "=") == value->len;
}

/* Takes the URL-safe alphabet too, with or without padding and line breaks. */
const Value *
binary_from_base64(const Value *value)
{
	char *text;
	Bytes bytes;
	int len = 0;

	if (value->is_binary && value->kind == VALUE_BYTES)
		return value_make(VALUE_BYTES, value->text, value->len);
	text = palloc(value->len + 4);

	if (value->kind != VALUE_STRING && value->kind != VALUE_BYTES)
		refuse(value, "base64");
	for (const char *c = value->text; c < value->text + value->len; c++)
		if (*c != '\n' && *c != '\r')
			text[len++] = *c == '-' ? '+' : *c == '_' ? '/' : *c;
	for (int padding = 0; padding < 2 && len > 0 && text[len - 1] == '='; padding++)
		len--;
	if (memchr(text, '=', len) != NULL)
		refuse(value, "base64");
	while (len % 4 != 0)
		text[len++] = '=';
	if (!bytes_from_base64(text, len, &bytes))
		refuse(value, "base64");
	return value_make(VALUE_BYTES, bytes.data, bytes.len);
}

const Value *
binary_from_hex(const Value *value)
{
	char *bytes = palloc(value->len / 2 + 1);
	int skipped;

	if (value->kind != VALUE_STRING && value->kind != VALUE_BYTES)
		refuse(value, "a string of hex digits");
	skipped =
		pg_strncasecmp(value->text, "0x", 2) == 0 || strncmp(value->text, "\\x", 2) == 0 ? 2 : 0;
	if (value->len % 2 != 0 ||
		strspn(value->text + skipped, "0123456789abcdefABCDEF") != value->len - skipped)
		refuse(value, "an even number of hex digits");
	return value_make(VALUE_BYTES, bytes,
					  hex_decode(value->text + skipped, value->len - skipped, bytes));
}

/* The bytes are a big-endian integer in two's complement. */
static char *
integer_digits(const Value *bytes)
{
	const uint8 *data = (const uint8 *) bytes->text;
	int64 start = data[0] < 128 ? data[0] : data[0] - 256;
	uint32 at = 1;
	Numeric sum;

	for (; at < Min(bytes->len, sizeof(int64)); at++)
		start = start * 256 + data[at];
	if (at == bytes->len)
		return psprintf(INT64_FORMAT, start);

	/* PostgreSQL cannot read a numeric from such bytes, so add the rest seven at a time. */
	for (sum = int64_to_numeric(start); at < bytes->len;)
	{
		int64 factor = 1;
		int64 addend = 0;

		for (; at < bytes->len && factor < INT64CONST(1) << 56; factor *= 256)
			addend = addend * 256 + data[at++];
		sum = numeric_add_opt_error(numeric_mul_opt_error(sum, int64_to_numeric(factor), NULL),
									int64_to_numeric(addend), NULL);
	}
	return numeric_normalize(sum);
}

const Value *
binary_to_decimal(const Value *value, int scale)
{
	const Value *bytes = binary_from_base64(value);
	char *text;

	if (bytes->len == 0 || bytes->len > MAX_DECIMAL_BYTES)
		refuse(value, "a decimal of 1 to " CppAsString2(MAX_DECIMAL_BYTES) " bytes");
	text = DatumGetCString(DirectFunctionCall1(
		numeric_out,
		DirectFunctionCall3(numeric_in,
							CStringGetDatum(psprintf("%se%d", integer_digits(bytes), -scale)),
							InvalidOid, Int32GetDatum(-1))));
	return value_make(VALUE_NUMBER, text, strlen(text));
}

/* Debezium leaves out the high bytes that are zero, so there may be fewer bits than "length". */
const Value *
binary_to_bits(const Value *value, int length)
{
	const Value *bytes = binary_from_base64(value);
	int64 used = (int64) bytes->len * 8;
	char *text;
	Value *bits;

	while (used > 0 && !(bytes->text[(used - 1) / 8] >> ((used - 1) % 8) & 1))
		used--;
	if (length < 0)
		length = used;
	if (used > length)
		refuse(value, psprintf("a string of %d bits", length));
	text = palloc(length);
	for (int bit = 0; bit < length; bit++)
		text[length - 1 - bit] = bit < used && (bytes->text[bit / 8] >> (bit % 8) & 1) ? '1' : '0';

	/* Without an encoding, a text such as "1010" would be suspected of being base64. */
	bits = (Value *) value_make(VALUE_STRING, text, length);
	bits->encoding = ENCODING_PLAIN;
	return bits;
}

const Value *
binary_bits_to_number(const Value *value)
{
	const Value *bytes = binary_from_base64(value);
	char *big_endian = palloc0(bytes->len + 1); /* the extra byte keeps it positive */
	char *text;

	if (bytes->len > MAX_DECIMAL_BYTES)
		refuse(value, "a number of at most " CppAsString2(MAX_DECIMAL_BYTES) " bytes");
	for (uint32 i = 0; i < bytes->len; i++)
		big_endian[bytes->len - i] = bytes->text[i];
	text = integer_digits(value_make(VALUE_BYTES, big_endian, bytes->len + 1));
	return value_make(VALUE_NUMBER, text, strlen(text));
}
