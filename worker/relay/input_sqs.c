/*
 * input_sqs.c
 *		An Amazon SQS queue, by its JSON protocol; libcurl signs the requests.
 *
 * A message that has been received is hidden from other consumers only for a while.  We keep
 * extending that until the message is deleted, which is how SQS takes an acknowledgement.
 */
#include "postgres_fe.h"

#include <curl/curl.h>

#include "input.h"
#include "stop.h"
#include "compat.h"

#define MESSAGES_PER_REQUEST 10
#define LONG_POLL_SECONDS 20
#define REQUEST_SECONDS 10
#define MIN_VISIBILITY_SECONDS 2
#define MAX_VISIBILITY_SECONDS 300 /* all extensions together may come to 12 hours */

static CURL *easy;
static char curl_error[CURL_ERROR_SIZE];
static StringInfoData body;
static const char *queue_name;
static int visibility_seconds;

static json_object *receipts; /* the receipt handles of the messages that we hold, oldest first */
static int64 extended_at;
static bool was_empty; /* each request is billed, so an empty queue is asked only by long polls */

static const char *
environment(const char *name)
{
	const char *value = getenv(name);

	return value != NULL && value[0] != '\0' ? value : NULL;
}

static json_object *
member(json_object *object, const char *name)
{
	return json_object_object_get(object, name);
}

static const char *
text_of(json_object *object, const char *name)
{
	return json_object_get_string(member(object, name));
}

static size_t
length_of(json_object *array)
{
	return json_object_is_type(array, json_type_array) ? json_object_array_length(array) : 0;
}

static size_t
take_body(char *data, size_t unit, size_t len, void *arg)
{
	appendBinaryStringInfo(&body, data, len);
	return len;
}

static int
abandon_long_poll(void *arg, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
	return stop_requested;
}

static struct curl_slist *
add_header(struct curl_slist *headers, const char *start, const char *rest)
{
	char *line = psprintf("%s%s", start, rest);

	headers = curl_slist_append(headers, line);
	free(line);
	return headers;
}

static CURLcode
post(const char *action, json_object *request, int wait_seconds)
{
	struct curl_slist *headers = add_header(NULL, "X-Amz-Target: AmazonSQS.", action);
	const char *token = environment("AWS_SESSION_TOKEN");
	CURLcode result;

	headers = add_header(headers, "Content-Type: ", "application/x-amz-json-1.0");
	if (token != NULL)
		headers = add_header(headers, "X-Amz-Security-Token: ", token);
	json_object_object_add(request, "QueueUrl", json_object_new_string(options.input));
	curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(easy, CURLOPT_POSTFIELDS, bytes_of_json(request).data);
	curl_easy_setopt(easy, CURLOPT_TIMEOUT, (long) wait_seconds + REQUEST_SECONDS);
	curl_easy_setopt(easy, CURLOPT_NOPROGRESS, (long) (wait_seconds == 0));
	resetStringInfo(&body);
	curl_error[0] = '\0';
	result = curl_easy_perform(easy);
	curl_slist_free_all(headers);
	return result;
}

/* Sends and frees the request.  Returns the answer, which the caller frees, or NULL after fail().
 */
static json_object *
call(const char *action, json_object *request, int wait_seconds)
{
	CURLcode result = post(action, request, wait_seconds);
	json_object *answer = json_tokener_parse(body.data);
	const char *message =
		text_of(answer, member(answer, "message") != NULL ? "message" : "Message");
	long status = 0;

	json_object_put(request);
	curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
	if (result == CURLE_OK && status == 200 && json_object_is_type(answer, json_type_object))
		return answer;

	if (result != CURLE_OK)
		fail("could not reach SQS: %s",
			 curl_error[0] != '\0' ? curl_error : curl_easy_strerror(result));
	else if (member(answer, "__type") != NULL)
		fail("SQS refused %s: %s: %s", action, text_of(answer, "__type"),
			 message != NULL ? message : "");
	else
		fail("%s does not answer as an SQS queue does (HTTP status %ld)", options.input, status);
	json_object_put(answer);
	return result == CURLE_ABORTED_BY_CALLBACK ? json_object_new_object() : NULL;
}

/* Returns the sum of the queue's attributes that the JSON array names, or -1 after fail(). */
static int64
add_up_attributes(const char *names)
{
	json_object *request = json_object_new_object();
	json_object *wanted = json_tokener_parse(names);
	json_object *answer;
	int64 sum = 0;

	json_object_object_add(request, "AttributeNames", json_object_get(wanted));
	answer = call("GetQueueAttributes", request, 0);
	for (size_t i = 0; i < length_of(wanted); i++)
		sum += json_object_get_int64(
			member(member(answer, "Attributes"),
				   json_object_get_string(json_object_array_get_idx(wanted, i))));
	sum = answer != NULL ? sum : -1;
	json_object_put(answer);
	json_object_put(wanted);
	return sum;
}

/*
 * Returns libcurl's setting for signing requests, which needs the region.  Amazon's hosts have it
 * in their name, as in sqs.eu-west-1.amazonaws.com or the older eu-west-1.queue.amazonaws.com.
 */
static char *
signing_scope(const char *host)
{
	const char *sqs = strncmp(host, "sqs", 3) == 0 ? host : strstr(host, ".sqs.");
	const char *region = strstr(host, ".amazonaws.") == NULL ? NULL
						 : sqs != NULL                       ? strchr(sqs + 1, '.') + 1
						 : strstr(host, ".queue.") != NULL   ? host
															 : "us-east-1";

	if (region == NULL && (region = environment("AWS_REGION")) == NULL &&
		(region = environment("AWS_DEFAULT_REGION")) == NULL)
		region = "us-east-1";
	return psprintf("aws:amz:%.*s:sqs", (int) strcspn(region, "."), region);
}

/* Requests go to the root of the queue's host. */
static bool
set_endpoint(void)
{
	CURLU *url = curl_url();
	char *endpoint = NULL;
	char *host = NULL;
	bool ok = curl_url_set(url, CURLUPART_URL, options.input, 0) == CURLUE_OK &&
			  curl_url_set(url, CURLUPART_PATH, "/", 0) == CURLUE_OK &&
			  curl_url_get(url, CURLUPART_URL, &endpoint, 0) == CURLUE_OK &&
			  curl_url_get(url, CURLUPART_HOST, &host, 0) == CURLUE_OK;

	if (ok)
	{
		char *scope = signing_scope(host);

		curl_easy_setopt(easy, CURLOPT_URL, endpoint);
		curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, scope);
		free(scope);
	}
	curl_free(host);
	curl_free(endpoint);
	curl_url_cleanup(url);
	return ok || fail("the URL is not of the form https://HOST/ACCOUNT/QUEUE");
}

static bool
sqs_open(void)
{
	const char *key_id = environment("AWS_ACCESS_KEY_ID");
	const char *secret = environment("AWS_SECRET_ACCESS_KEY");
	const char *ca_file = options.ca_file != NULL ? options.ca_file : environment("AWS_CA_BUNDLE");
	int64 visibility;

	if (strchr(options.input, '@') != NULL)
		return fail(
			"a queue's URL holds no credentials; use AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
	if (key_id == NULL || secret == NULL)
		return fail("SQS needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in the environment");
	if ((easy = curl_easy_init()) == NULL)
		return fail("could not start libcurl");
	if (body.data == NULL)
		initStringInfo(&body);
	receipts = json_object_new_array();
	queue_name = strrchr(options.input, '/') + 1;

	curl_easy_setopt(easy, CURLOPT_USERNAME, key_id);
	curl_easy_setopt(easy, CURLOPT_PASSWORD, secret);
	curl_easy_setopt(easy, CURLOPT_USERAGENT, "lww_relay/" LWW_VERSION);
	curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, curl_error);
	curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
	curl_easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, abandon_long_poll);
	if (ca_file != NULL)
	{
		curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file);
		curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
	}
	if (!set_endpoint() || (visibility = add_up_attributes("[\"VisibilityTimeout\"]")) < 0)
		return false;
	visibility_seconds = Min(Max(visibility, MIN_VISIBILITY_SECONDS), MAX_VISIBILITY_SECONDS);
	return true;
}

static void
sqs_close(void)
{
	curl_easy_cleanup(easy);
	json_object_put(receipts);
	easy = NULL;
	receipts = NULL;
}

static void
add_attribute(Message *message, const char *name, json_object *attribute)
{
	Bytes value = bytes_of_json(member(attribute, "StringValue"));
	Bytes base64 = bytes_of_json(member(attribute, "BinaryValue"));
	char *binary = pg_malloc(base64.len + 1);
	int len = base64.data != NULL
				  ? pg_b64_decode(base64.data, base64.len, (void *) binary, base64.len)
				  : -1;

	message_add_header(message, bytes_of_text(name), len >= 0 ? (Bytes){binary, len} : value);
	free(binary);
}

static void
take_message(Batch *batch, json_object *received)
{
	json_object *system = member(received, "Attributes");
	json_object *attributes = member(received, "MessageAttributes");
	Message message = MESSAGE_OF(queue_name);
	struct json_object_iter attribute;

	message.value = bytes_of_json(member(received, "Body"));
	if (message.value.data == NULL)
		message.value = bytes_of_text("");
	message.key = bytes_of_json(member(system, "MessageGroupId"));
	if (json_object_is_type(attributes, json_type_object))
		json_object_object_foreachC (attributes, attribute)
			add_attribute(&message, attribute.key, attribute.val);
	if (member(system, "SequenceNumber") != NULL)
		message_set_offset(&message, text_of(system, "SequenceNumber"));
	if (member(system, "SentTimestamp") != NULL)
		message_set_time_ms(&message, json_object_get_uint64(member(system, "SentTimestamp")));
	json_object_array_add(receipts, json_object_get(member(received, "ReceiptHandle")));
	batch_add(batch, &message);
}

/* Amazon has renamed "AttributeNames", and other servers know only the old name, so we send both.
 */
static bool
receive(Batch *batch, int wait_seconds)
{
	json_object *request = json_tokener_parse(
		"{\"AttributeNames\": [\"All\"], \"MessageSystemAttributeNames\": [\"All\"], \"MessageAttributeNames\": [\"All\"]}");
	json_object *messages;
	json_object *answer;

	json_object_object_add(
		request, "MaxNumberOfMessages",
		json_object_new_int(Min(batch->limit - batch->count, MESSAGES_PER_REQUEST)));
	json_object_object_add(request, "VisibilityTimeout", json_object_new_int(visibility_seconds));
	json_object_object_add(request, "WaitTimeSeconds", json_object_new_int(wait_seconds));
	if ((answer = call("ReceiveMessage", request, wait_seconds)) == NULL)
		return false;

	if (length_of(receipts) == 0)
		extended_at = now_ms();
	messages = member(answer, "Messages");
	for (size_t i = 0; i < length_of(messages); i++)
		take_message(batch, json_object_array_get_idx(messages, i));
	was_empty = length_of(messages) == 0;
	json_object_put(answer);
	return true;
}

static bool
sqs_fetch(Batch *batch, bool may_wait)
{
	if (may_wait && !receive(batch, options.until_empty ? 1 : LONG_POLL_SECONDS))
		return false;
	while (!was_empty && !batch_is_full(batch) && !stop_requested)
		if (!receive(batch, 0))
			return false;
	return true;
}

/*
 * Deletes the oldest "count" messages, or keeps them hidden.  SQS reports an expired receipt for
 * that entry alone.  We ignore it, since the message will be delivered again.
 */
static bool
call_for_receipts(const char *action, size_t count, bool extends)
{
	for (size_t first = 0; first < count; first += MESSAGES_PER_REQUEST)
	{
		json_object *request = json_object_new_object();
		json_object *entries = json_object_new_array();
		json_object *answer;

		for (size_t i = first; i < Min(first + MESSAGES_PER_REQUEST, count); i++)
		{
			json_object *entry = json_object_new_object();

			json_object_object_add(entry, "Id",
								   json_object_new_string((char[]){'a' + i - first, '\0'}));
			json_object_object_add(entry, "ReceiptHandle",
								   json_object_get(json_object_array_get_idx(receipts, i)));
			if (extends)
				json_object_object_add(entry, "VisibilityTimeout",
									   json_object_new_int(visibility_seconds));
			json_object_array_add(entries, entry);
		}
		json_object_object_add(request, "Entries", entries);
		if ((answer = call(action, request, 0)) == NULL)
			return false;
		json_object_put(answer);
	}
	return true;
}

/* In a FIFO queue, deleting messages makes the next ones of their groups ready to be received. */
static bool
sqs_acknowledge(int count)
{
	was_empty = false;
	return call_for_receipts("DeleteMessageBatch", count, false) &&
		   json_object_array_del_idx(receipts, 0, count) == 0;
}

static bool
sqs_keep_alive(void)
{
	if (now_ms() - extended_at < visibility_seconds * 1000 / 3)
		return true;
	extended_at = now_ms();
	return call_for_receipts("ChangeMessageVisibilityBatch", length_of(receipts), true);
}

/* Hidden messages count too, since the consumer that holds them may fail. */
static bool
sqs_check_empty(bool *is_empty)
{
	int64 messages = add_up_attributes(
		"[\"ApproximateNumberOfMessages\", \"ApproximateNumberOfMessagesNotVisible\"]");

	*is_empty = messages == 0;
	return messages >= 0;
}

const Input sqs_input = {
	.batch_size = 100,
	.open = sqs_open,
	.close = sqs_close,
	.fetch = sqs_fetch,
	.check_empty = sqs_check_empty,
	.acknowledge = sqs_acknowledge,
	.keep_alive = sqs_keep_alive,
};
