/*
 * allowed_options.h
 *		The options that a server or user mapping of lww_kafka may have, and what each is for.
 */
#ifndef LWW_ALLOWED_OPTIONS_H
#define LWW_ALLOWED_OPTIONS_H

#define OAUTH_OPTION(name) "sasl.oauthbearer." name

/* Where the option may be given. */
#define ON_SERVER 0x001
#define ON_MAPPING 0x002

#define IS_SECRET 0x004
#define NAMES_FILE 0x008

/* These take effect only if the connections to the brokers use TLS, or SASL. */
#define FOR_TLS 0x010
#define FOR_SASL 0x020

/* These belong to one kind of SASL mechanism. */
#define FOR_PASSWORD 0x040
#define FOR_OAUTH 0x080

#define FOR_REGISTRY 0x100

/* We act on these ourselves, and librdkafka does not get them. */
#define NOT_FOR_LIBRDKAFKA (FOR_OAUTH | FOR_REGISTRY)

/* Returns 0 for an option that is not allowed. */
extern int option_flags(const char *name);

/* Raises unless the option may be given in one of these places. */
extern void option_check_place(const char *name, int places);

/* Does the name of a secret option occur in the text?  The text may be NULL. */
extern bool text_names_secret_option(const char *text);

#endif
