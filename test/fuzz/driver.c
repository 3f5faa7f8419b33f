/*
 * driver.c
 *		Runs libFuzzer inside a backend, on the mapping of every sink.  Only in "make fuzz".
 *
 * An input is up to four lines: a sink's name, the key, the value of header "h", and the value,
 * which runs to the end.  An empty key or header, or a missing value, is null.  Some names stand
 * for no sink: see SchemaTrial.
 *
 * Beside a crash or a sanitizer's report, these are findings:
 *
 * - an error that would stop or stall the sink, instead of parking the record;
 * - an internal error;
 * - a result that its type's output function refuses, so that the table could not be dumped;
 * - another result once the record has been through its SQL form, as a parked one has.
 */
#include "postgres.h"

#include <signal.h>

#include "common/hashfn.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pipeline/pipeline.h"
#include "convert/json_text.h"
#include "compat.h"
#include "decode/decode.h"

PG_FUNCTION_INFO_V1(lww_fuzz);

extern int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*test)(const uint8_t *, size_t));

static List *plans;
static MemoryContext input_context;

static Bytes
take_line(Bytes *rest)
{
	const char *end = rest->data ? memchr(rest->data, '\n', rest->len) : NULL;
	Bytes line = {rest->data, end ? end - rest->data : rest->len};

	*rest = end ? (Bytes){end + 1, rest->len - line.len - 1} : (Bytes){0};
	return line.len > 0 ? line : (Bytes){0};
}

/* Any other name picks some sink, so that no input is wasted. */
static SinkPlan *
choose_plan(Bytes name)
{
	ListCell *cell;

	if (name.data == NULL)
		return linitial(plans);
	foreach (cell, plans)
	{
		const char *candidate = ((SinkPlan *) lfirst(cell))->sink->name;

		if (strlen(candidate) == name.len && memcmp(candidate, name.data, name.len) == 0)
			return lfirst(cell);
	}
	return list_nth(plans,
					hash_bytes((const unsigned char *) name.data, name.len) % list_length(plans));
}

static void
check_rows(const Layout *layout, const Row *first, const Row *second)
{
	for (int i = 0; i < layout->ncolumns; i++)
	{
		Form_pg_attribute attribute = layout_attribute(layout, i);
		Oid output;
		bool is_varlena;

		if (first->nulls[i] && second->nulls[i])
			continue;

		/* Ties are decided by these bytes, so even the padding must agree. */
		if (first->nulls[i] != second->nulls[i] ||
			!datumIsEqual(first->values[i], second->values[i], attribute->attbyval,
						  attribute->attlen))
			elog(ERROR, "column \"%s\" differs the second time", layout_name(layout, i));
		getTypeOutputInfo(attribute->atttypid, &output, &is_varlena);
		OidOutputFunctionCall(output, first->values[i]);
	}
}

static void
check_edits(const Layout *layout, const Edit *first, const Edit *second)
{
	for (; first != NULL && second != NULL; first = first->next, second = second->next)
	{
		if (first->action != second->action)
			elog(ERROR, "the record asks for another action the second time");
		check_rows(layout, &first->row, &second->row);
	}
	if (first != NULL || second != NULL)
		elog(ERROR, "the record gives an edit only once");
}

typedef struct SchemaTrial
{
	Bytes kind; /* "@avro", "@protobuf", or "@descriptor" for one that is not in base64 */
	Bytes text;
	Bytes record;
} SchemaTrial;

static void
try_schema(void *arg)
{
	SchemaTrial *trial = arg;
	Frame frame = frame_bare(trial->record.data != NULL ? trial->record : (Bytes){"", 0}, "value");
	const WriterSchema *schema;

	if (bytes_equal_text(trial->kind, "@descriptor"))
	{
		char *text = bytes_to_base64(trial->text);

		trial->text = (Bytes){text, strlen(text)};
	}
	schema = format_by_name(bytes_equal_text(trial->kind, "@avro") ? "avro" : "protobuf", false)
				 ->compile(list_make1(&trial->text));
	schema->fields(schema, &frame, NIL);
	value_with_text(schema->decode(schema, &frame));
}

static void
check_schema(SchemaTrial trial)
{
	ErrorData *error = trial.text.data != NULL ? try_in_subtransaction(try_schema, &trial) : NULL;

	if (error != NULL &&
		(fault_kind(error, true) != FAULT_BAD || error->sqlerrcode == ERRCODE_INTERNAL_ERROR))
		ReThrowError(error);
}

static void
check_input(Bytes input)
{
	Bytes name = take_line(&input);
	SinkPlan *plan = choose_plan(name);
	Bytes key = take_line(&input);
	Header header = {{"h", 1}, take_line(&input)};
	Record records[2] = {{.value = input,
						  .key = key,
						  .headers = &header,
						  .nheaders = 1,
						  .topic = "fuzz",
						  .partition = 1,
						  .offset = 2,
						  .time = 3000}};
	const BatchItem *items;

	if (name.len > 0 && name.data[0] == '@')
	{
		check_schema((SchemaTrial){name, input, key});
		return;
	}
	records[1] = record_from_composite(record_to_composite(&records[0]));
	items = pipeline_map(&(Job){plan}, records, 2);
	if (items[0].fault != NULL && items[0].fault->sqlstate == ERRCODE_INTERNAL_ERROR)
		elog(ERROR, "internal error: %s", items[0].fault->reason);
	check_edits(plan->layout, items[0].edits, items[1].edits);
}

/* No error may jump over libFuzzer's frames.  It saves the input when we abort. */
static int
test_one_input(const uint8_t *data, size_t size)
{
	MemoryContext outer = MemoryContextSwitchTo(input_context);

	PG_TRY();
	{
		check_input((Bytes){(const char *) data, size});
	}
	PG_CATCH();
	{
		EmitErrorReport();
		abort();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(outer);
	MemoryContextReset(input_context);
	return 0;
}

/* Takes libFuzzer's arguments, and ends the process. */
Datum
lww_fuzz(PG_FUNCTION_ARGS)
{
	List *arguments = lcons("fuzz", strings_from_array(fcinfo->args[0], "arguments"));
	int argc = list_length(arguments);
	char **argv = palloc0((argc + 1) * sizeof(char *));
	QueryRows sinks = catalog_run("SELECT id FROM lww.sink ORDER BY id", NULL, 0);
	ListCell *cell;

	foreach (cell, arguments)
		argv[foreach_current_index(cell)] = lfirst(cell);
	for (uint64 row = 0; row < sinks.count; row++)
		plans = lappend(
			plans, plan_open(sink_by_id(rows_int4(sinks, row, "id"), NoLock), AccessShareLock));
	input_context = AllocSetContextCreate(CurrentMemoryContext, "lww fuzz", ALLOCSET_DEFAULT_SIZES);

	/* libFuzzer leaves alone a signal that has a handler. */
	signal(SIGALRM, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	exit(LLVMFuzzerRunDriver(&argc, &argv, test_one_input));
}
