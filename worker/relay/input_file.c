/*
 * input_file.c
 *		A file or a pipe, with a message on each line.
 *
 * A line's topic is the file's name and its offset is its number, so a parked one can be found.
 */
#include "postgres_fe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "mb/pg_wchar.h"

#include "input.h"
#include "kcat.h"

#define READ_SIZE (256 * 1024)
#define MAX_LINE_MB 64
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static int fd = -1;
static const char *name;
static off_t size; /* 0 if unknown */
static off_t bytes_read;
static bool is_at_end;
static int64 line_number;
static bool has_had_message;

/* The unread input starts at the cursor.  Its first "searched" bytes are known to have no newline.
 */
static StringInfoData buffer;
static int searched;

static bool
file_open(void)
{
	bool is_stdin = strcmp(options.input, "-") == 0;
	struct stat status;

	name = is_stdin ? "stdin" : options.input;

	/* Without O_NONBLOCK, opening a named pipe would wait for its writer and ignore our signals. */
	fd = is_stdin ? STDIN_FILENO : open(name, O_RDONLY | O_NONBLOCK);

	/* A mistyped URL may hold a password, so it is not repeated. */
	if (fd < 0 && strchr(name, ':') != NULL && strchr(name, '@') != NULL)
		return fail("could not open the input as a file: %m; a URL has \"://\" after its scheme");
	if (fd < 0 || fstat(fd, &status) != 0)
		return fail("could not open file \"%s\": %m", name);
	size = S_ISREG(status.st_mode) ? status.st_size : 0;
	initStringInfo(&buffer);
	return true;
}

static void
file_close(void)
{
	if (fd > STDIN_FILENO)
		close(fd);
	fd = -1;
}

static bool
refuse_line(const char *problem)
{
	return fail("%s, line " INT64_FORMAT ": %s", name, line_number, problem);
}

static bool
starts_with(Bytes line, const char *prefix)
{
	return line.len >= strlen(prefix) && memcmp(line.data, prefix, strlen(prefix)) == 0;
}

static Bytes
skip_space(Bytes line)
{
	while (line.len > 0 && isspace((unsigned char) line.data[0]))
		line = (Bytes){line.data + 1, line.len - 1};
	return line;
}

/* A JSON object with a stray byte in it is just a bad message, so that still counts as text. */
static bool
is_text(Bytes line)
{
	for (size_t i = 0; i < line.len; i++)
		if ((unsigned char) line.data[i] < ' ' && !isspace((unsigned char) line.data[i]))
			return false;
	return starts_with(skip_space(line), "{") ||
		   pg_encoding_verifymbstr(PG_UTF8, line.data, line.len) == line.len;
}

/*
 * If the first line shows that the file is not JSON Lines, this returns why.  It saves parking
 * every line of such a file.
 */
static const char *
check_first_line(Bytes line)
{
	if (!is_text(line))
		return "it is not UTF-8 text; if it is compressed, pipe it through zcat or the like; if it is in UTF-16 or another encoding, through iconv";
	if (memmem(line.data, line.len, "}\r{", strlen("}\r{")) != NULL)
		return "its lines end in a carriage return alone; pipe it through tr '\\r' '\\n'";
	line = skip_space(line);
	if (line.len == 1 && line.data[0] == '{')
		return "its JSON is spread over several lines; pipe it through jq -c";
	if (starts_with(line, "[") &&
		(line.len == 1 || starts_with(skip_space((Bytes){line.data + 1, line.len - 1}), "{")))
		return "it is a JSON array; pipe it through jq -c '.[]'";
	return NULL;
}

/* Files that were joined can have a byte order mark on any line. */
static Bytes
trim(Bytes line)
{
	if (starts_with(line, BYTE_ORDER_MARK))
		line = (Bytes){line.data + strlen(BYTE_ORDER_MARK), line.len - strlen(BYTE_ORDER_MARK)};
	while (line.len > 0 && isspace((unsigned char) line.data[line.len - 1]))
		line.len--;
	return line;
}

static bool
take_line(Batch *batch, Bytes line)
{
	Message message = MESSAGE_OF(name);
	const char *problem = NULL;
	json_object *envelope;

	line_number++;
	if ((message.value = line = trim(line)).len == 0)
		return true;
	if (!has_had_message && (problem = check_first_line(line)) != NULL)
		return refuse_line(problem);
	has_had_message = true;
	message.offset = line_number;

	envelope = option_is(options.format, "lines") ? NULL : kcat_parse(line);
	if (envelope == NULL && option_is(options.format, "kcat"))
		problem = "this is not one of kcat's envelopes";
	else if (envelope != NULL && !option_is(options.format, "kcat") && kcat_is_doubtful(envelope))
		problem =
			"this may be a row or one of kcat's envelopes; give --format=lines or --format=kcat";
	else if (envelope != NULL)
		problem = kcat_unwrap(envelope, &message);
	if (problem == NULL)
		batch_add(batch, &message);
	json_object_put(envelope);
	return problem == NULL || refuse_line(problem);
}

static bool
read_more(void)
{
	ssize_t count;

	buffer.len -= buffer.cursor;
	if (buffer.cursor > 0)
		memmove(buffer.data, buffer.data + buffer.cursor, buffer.len);
	buffer.cursor = 0;
	enlargeStringInfo(&buffer, READ_SIZE);

	count = read(fd, buffer.data + buffer.len, READ_SIZE);
	if (count < 0)
		return errno == EINTR || errno == EAGAIN || fail("could not read file \"%s\": %m", name);
	is_at_end = count == 0;
	buffer.len += count;
	bytes_read += count;
	return true;
}

static bool
file_fetch(Batch *batch, bool may_wait)
{
	while (!batch_is_full(batch) && (!is_at_end || buffer.cursor < buffer.len))
	{
		const char *start = buffer.data + buffer.cursor;
		int available = buffer.len - buffer.cursor;
		const char *newline = memchr(start + searched, '\n', available - searched);
		int len = newline != NULL ? newline - start : available;

		if (len > MAX_LINE_MB * 1024 * 1024)
		{
			line_number++;
			return refuse_line("it is longer than " CppAsString2(MAX_LINE_MB) " MB");
		}
		searched = newline != NULL || is_at_end ? 0 : available;
		if (newline != NULL || is_at_end)
		{
			buffer.cursor += len + (newline != NULL);
			if (!take_line(batch, (Bytes){start, len}))
				return false;
		}
		else if (poll(&(struct pollfd){fd, POLLIN}, 1,
					  may_wait && batch->count == 0 ? INPUT_WAIT_MS : 0) <= 0)
			break;
		else if (!read_more())
			return false;
	}
	return true;
}

static bool
file_check_empty(bool *is_empty)
{
	*is_empty = is_at_end;
	return true;
}

static double
file_fraction_read(void)
{
	return size > 0 ? Min((double) bytes_read / size, 1) : -1;
}

const Input file_input = {
	.batch_size = 10000,
	.is_file = true,
	.open = file_open,
	.close = file_close,
	.fetch = file_fetch,
	.check_empty = file_check_empty,
	.fraction_read = file_fraction_read,
};
