/*
 * place.c
 *		Reads and writes the column _place.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "map/place.h"

#define BEFORE_RIVALS " after "
#define DIGEST_LEN 8

static const Place no_place = {.partition = -1, .offset = -1};

static NullableDatum
place_to_datum(const Place *place)
{
	text *result = palloc(VARHDRSZ + place->topic.len + 2 * (1 + MAXINT8LEN) +
						  sizeof(BEFORE_RIVALS) + place->nrivals * (DIGEST_LEN + MAXINT8LEN + 2));
	char *end = VARDATA(result);

	/* This runs for every record, so it does without printf. */
	if (place_is_known(place))
	{
		end = (char *) memcpy(end, place->topic.data, place->topic.len) + place->topic.len;
		*end++ = '/';
		end += place->partition >= 0 ? pg_ltoa(place->partition, end) : 0;
		*end++ = '/';
		end += pg_lltoa(place->offset, end);
	}
	for (int i = 0; i < place->nrivals; i++)
		end += sprintf(end, "%s%0*x@" INT64_FORMAT, i == 0 ? BEFORE_RIVALS : ",", DIGEST_LEN,
					   place->rivals[i].digest, place->rivals[i].offset);
	SET_VARSIZE(result, end - (char *) result);
	return (NullableDatum){PointerGetDatum(result), false};
}

/*
 * The relay gives a topic but no partition where offsets do not go on for ever in one order, as
 * with the lines of a file that may be written again.
 */
static Place
place_of_record(const Record *record)
{
	const char *topic = record->topic != NULL ? record->topic : "";

	if (record->offset < 0 || (record->topic != NULL && record->partition < 0))
		return no_place;
	return (Place){{topic, strlen(topic)}, record->partition, record->offset};
}

void
place_edits(const Layout *layout, Edit *edits, const Record *record)
{
	Place place = place_of_record(record);

	for_each_edit (edit, edits)
		if (place_is_known(&place) || edit_deletes(edit))
			row_set(&edit->row, layout->place, place_to_datum(&place));
}

bool
place_is_kept(const Layout *layout, const Row *row)
{
	return layout->place >= 0 && !row->nulls[layout->place];
}

/* Cuts the text at its last slash, and returns what followed that; or NULL if it has none. */
static char *
cut_last_part(char *text)
{
	char *slash = strrchr(text, '/');

	if (slash == NULL)
		return NULL;
	*slash = '\0';
	return slash + 1;
}

/* A topic's name can hold anything, so the text is taken apart from its end. */
Place
place_of(const Layout *layout, const Row *row)
{
	Place place = no_place;
	char *string;
	char *offset;
	char *partition;
	char *rest;

	if (!place_is_kept(layout, row))
		return place;
	rest = string = TextDatumGetCString(row->values[layout->place]);
	if ((offset = cut_last_part(string)) != NULL && (partition = cut_last_part(string)) != NULL &&
		isdigit((unsigned char) offset[0]))
	{
		place.topic = (Bytes){string, strlen(string)};
		place.partition = partition[0] != '\0' ? (int32) strtol(partition, NULL, 10) : -1;
		place.offset = strtoi64(offset, &rest, 10);
	}
	if (strncmp(rest, BEFORE_RIVALS, strlen(BEFORE_RIVALS)) != 0)
		return place;
	rest += strlen(BEFORE_RIVALS);
	do
	{
		uint32 digest = (uint32) strtoul(rest, &rest, 16);

		place_add_rival(&place, (Rival){digest, *rest == '@' ? strtoi64(rest + 1, &rest, 10) : -1});
	} while (*rest++ == ',');
	return place;
}

const Row *
row_at_place(const Layout *layout, const Row *row, const Place *place)
{
	Row *moved = row_share(layout, row);

	row_set(moved, layout->place, place_to_datum(place));
	return moved;
}

int
place_compare_partitions(const Place *a, const Place *b)
{
	int order = bytes_compare(a->topic, b->topic);

	return order != 0 ? order : (a->partition > b->partition) - (a->partition < b->partition);
}

bool
place_is_later(const Layout *layout, const Row *a, const Row *b)
{
	Place first = place_of(layout, a);
	Place second = place_of(layout, b);
	int order;

	if (!place_is_known(&first) || !place_is_known(&second))
		return place_is_known(&first);
	order = place_compare_partitions(&first, &second);
	return order != 0 ? order > 0 : first.offset > second.offset;
}

bool
place_has_rival(const Place *place, uint32 digest)
{
	for (int i = 0; i < place->nrivals; i++)
		if (place->rivals[i].digest == digest)
			return true;
	return false;
}

bool
place_has_later_rival(const Place *place, int64 offset, uint32 but_not)
{
	for (int i = 0; i < place->nrivals; i++)
		if (place->rivals[i].offset > offset && place->rivals[i].digest != but_not)
			return true;
	return false;
}

void
place_add_rival(Place *place, Rival rival)
{
	if (place_has_rival(place, rival.digest))
		return;
	if (place->nrivals == MAX_RIVALS)
		memmove(place->rivals, place->rivals + 1, --place->nrivals * sizeof(Rival));
	place->rivals[place->nrivals++] = rival;
}
