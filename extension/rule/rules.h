/*
 * rules.h
 *		Finds a rule by the name of its mode, and says what it allows.
 */
#ifndef LWW_RULES_H
#define LWW_RULES_H

#include "rule/rule.h"

/* Raises, with the names that there are, if there is none. */
extern const Rule *rule_named(const char *mode);

/* Raises unless the sink's mode has the command, which the message calls "what". */
extern void rule_check_command(const Sink *sink, Command command, const char *what);

/* Raises unless the settings of a sink that has just been stored go with its mode. */
extern void rule_check_settings(const Sink *sink);

#endif
