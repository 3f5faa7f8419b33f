/*
 * surveyor.h
 *		A thread that carries out surveys, so that no PostgreSQL process waits on a broker.
 */
#ifndef LWW_SURVEYOR_H
#define LWW_SURVEYOR_H

#include "kafka/survey.h"

typedef struct Surveyor Surveyor;

/* It never joins the group or commits to it.  It stops when the current memory context goes. */
extern Surveyor *surveyor_start(const KafkaOptions *options, const char *group);

/* Begins an empty survey, which the surveyor owns, in place of the last. */
extern Survey *surveyor_prepare(Surveyor *surveyor);

/* Lends that survey to the thread.  Hands off until surveyor_is_done, which a wake-up follows. */
extern void surveyor_send(Surveyor *surveyor);
extern bool surveyor_is_done(Surveyor *surveyor);

/* Sends the survey and waits for it, interruptibly. */
extern void surveyor_send_and_wait(Surveyor *surveyor);

#endif
