/*
 * setting.h
 *		What is declared about each setting of a sink.  The declarations are in setting_list.h.
 */
#ifndef LWW_SETTING_H
#define LWW_SETTING_H

/* Each worker has at least one bucket. */
#define MAX_WORKERS 64

typedef enum ErrorPolicy
{
	ON_ERROR_PARK,
	ON_ERROR_STOP,
} ErrorPolicy;

typedef enum LossPolicy
{
	ON_LOSS_STOP,
	ON_LOSS_CONTINUE,
} LossPolicy;

typedef enum GapPolicy
{
	GAP_WAIT,
	GAP_SKIP,
	GAP_STOP,
} GapPolicy;

typedef enum NewFieldPolicy
{
	NEW_FIELD_IGNORE,
	NEW_FIELD_STOP,
	NEW_FIELD_ADD,
} NewFieldPolicy;

/* Something that must hold for a sink, or lww.create_sink and lww.alter_sink refuse it. */
typedef struct SettingCheck
{
	const char *holds; /* an SQL condition on "s", its row of lww.sink */
	const char *otherwise;
} SettingCheck;

typedef struct Setting
{
	const char *name;
	const char *empty;          /* the value that clears it; without one it is required */
	bool may_be_null;           /* it is not required, though it cannot be cleared */
	const char *const *choices; /* if it is one of a few words: those, up to a NULL */
	SettingCheck check;

	/* It follows a column that is renamed.  A list also forgets one that is dropped. */
	bool names_column;
	bool names_columns;
} Setting;

/* Each word is given with the value of its enum, as in [GAP_WAIT] = "wait", in ascending order. */
#define CHOICES(...)                                                                               \
	.choices = (const char *const[])                                                               \
	{                                                                                              \
		__VA_ARGS__, NULL                                                                          \
	}

/* Returns the index of the value among the choices, or raises that the setting cannot be that. */
extern int setting_choice(const char *setting, const char *const *choices, const char *value);

/* Lists them for a message, as in: "a" or "b". */
extern char *choices_to_text(const char *const *choices);

#endif
