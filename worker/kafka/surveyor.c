/*
 * surveyor.c
 *		A thread that carries out surveys, so that no PostgreSQL process waits on a broker.
 *
 * It has a client of its own: on a consumer's connection a question would queue behind a fetch
 * that the broker is holding open.  Once told to stop, the thread owns all and frees all.
 */
#include "postgres.h"

#include <pthread.h>

#include "kafka/inquiry.h"
#include "kafka/surveyor.h"
#include "kafka/threads.h"

#define PROBE_FETCH_BYTES 16384

struct Surveyor
{
	const KafkaOptions *options; /* for the main thread only */
	rd_kafka_conf_t *conf;
	Survey *survey;

	pthread_mutex_t mutex; /* guards the two flags */
	pthread_cond_t changed;
	bool busy;
	bool stopping;
};

static void
discard_log_line(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
}

static bool
await_survey(Surveyor *surveyor)
{
	bool stopping;

	pthread_mutex_lock(&surveyor->mutex);
	while (!surveyor->busy && !surveyor->stopping)
		pthread_cond_wait(&surveyor->changed, &surveyor->mutex);
	stopping = surveyor->stopping;
	pthread_mutex_unlock(&surveyor->mutex);
	return !stopping;
}

static void
set_flag(Surveyor *surveyor, bool *flag, bool value)
{
	pthread_mutex_lock(&surveyor->mutex);
	*flag = value;
	pthread_cond_signal(&surveyor->changed);
	pthread_mutex_unlock(&surveyor->mutex);
}

static rd_kafka_t *
open_client(Surveyor *surveyor)
{
	rd_kafka_conf_t *conf = rd_kafka_conf_dup(surveyor->conf);
	rd_kafka_t *client = rd_kafka_new(RD_KAFKA_CONSUMER, conf, surveyor->survey->error,
									  sizeof(surveyor->survey->error));

	if (client == NULL)
		rd_kafka_conf_destroy(conf);
	return client;
}

static void
surveyor_free(Surveyor *surveyor)
{
	survey_free(surveyor->survey);
	rd_kafka_conf_destroy(surveyor->conf);
	pthread_cond_destroy(&surveyor->changed);
	pthread_mutex_destroy(&surveyor->mutex);
	free(surveyor);
}

static void *
surveyor_main(void *arg)
{
	Surveyor *surveyor = arg;
	rd_kafka_t *client = NULL;

	while (await_survey(surveyor))
	{
		Survey *survey = surveyor->survey;
		bool failed;

		if (client == NULL && survey->error[0] == '\0')
			client = open_client(surveyor);
		if (survey->error[0] == '\0' &&
			(survey->token == NULL ||
			 token_give(client, survey->token, survey->error, sizeof(survey->error))))
			survey_carry_out(survey, client);
		failed = survey->error[0] != '\0';
		set_flag(surveyor, &surveyor->busy, false);
		threads_wake_main();

		/* A client reports a fault only once, and the next survey will want to know it too. */
		if (failed && client != NULL)
		{
			rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
			client = NULL;
		}
	}
	if (client != NULL)
		rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
	surveyor_free(surveyor);
	return NULL;
}

static void
surveyor_stop(void *surveyor)
{
	set_flag(surveyor, &((Surveyor *) surveyor)->stopping, true);
}

/* Whoever asks for smaller fetches than ours does so to bound what one of them unpacks to. */
static const char *
probe_fetch_size(const KafkaOptions *options)
{
	const char *chosen = options_get(options, "max.partition.fetch.bytes");

	return chosen != NULL && strtol(chosen, NULL, 0) < PROBE_FETCH_BYTES
			   ? chosen
			   : CppAsString2(PROBE_FETCH_BYTES);
}

Surveyor *
surveyor_start(const KafkaOptions *options, const char *group)
{
	MemoryContextCallback *stop = palloc(sizeof(MemoryContextCallback));
	rd_kafka_conf_t *conf;
	Surveyor *surveyor;

	threads_prepare();

	/* For probes: small fetches that never wait, into a queue that is emptied as it fills. */
	conf = options_to_conf(options,
						   (Property[]){{"group.id", group},
										{"fetch.wait.max.ms", "1"},
										{"fetch.min.bytes", "1"},
										{"max.partition.fetch.bytes", probe_fetch_size(options)},
										{"queued.min.messages", "10000000"},
										{"queued.max.messages.kbytes", "262144"},
										{NULL}});
	rd_kafka_conf_set_log_cb(conf, discard_log_line);
	rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_ERROR | RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH);

	surveyor = malloc(sizeof(Surveyor));
	if (surveyor == NULL)
	{
		rd_kafka_conf_destroy(conf);
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	}
	*surveyor = (Surveyor){.options = options,
						   .conf = conf,
						   .mutex = PTHREAD_MUTEX_INITIALIZER,
						   .changed = PTHREAD_COND_INITIALIZER};
	if (thread_start(surveyor_main, surveyor) != 0)
	{
		surveyor_free(surveyor);
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_RESOURCES), errmsg("could not start a thread"));
	}
	*stop = (MemoryContextCallback){.func = surveyor_stop, .arg = surveyor};
	MemoryContextRegisterResetCallback(CurrentMemoryContext, stop);
	return surveyor;
}

Survey *
surveyor_prepare(Surveyor *surveyor)
{
	Survey *survey = survey_create();

	if (surveyor->survey != NULL &&
		surveyor->survey->complaint == RD_KAFKA_RESP_ERR__AUTHENTICATION)
		oauth_note_refusal(surveyor->options);
	survey_free(surveyor->survey);
	surveyor->survey = survey;
	return survey;
}

void
surveyor_send(Surveyor *surveyor)
{
	const char *problem;
	const Token *token = oauth_token(surveyor->options, &problem);

	if (token != NULL)
		survey_set_token(surveyor->survey, token);
	if (problem != NULL)
		strlcpy(surveyor->survey->error, problem, sizeof(surveyor->survey->error));
	set_flag(surveyor, &surveyor->busy, true);
}

bool
surveyor_is_done(Surveyor *surveyor)
{
	bool busy;

	pthread_mutex_lock(&surveyor->mutex);
	busy = surveyor->busy;
	pthread_mutex_unlock(&surveyor->mutex);
	return !busy;
}

void
surveyor_send_and_wait(Surveyor *surveyor)
{
	surveyor_send(surveyor);
	while (!surveyor_is_done(surveyor))
		threads_wait(1000, WAIT_KAFKA);
}
