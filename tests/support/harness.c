#include "support/harness.h"

#include "base/files.h"
#include "results/record.h"
#include "results/results.h"

#include <stdlib.h>
#include <sys/wait.h>

static tw_context *context;
static const char *results_folder;

/* The text of the calling function's own format and arguments. */
#define FORMATTED(text, format)                                                                    \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *text = message_format(test_scope(), format, arguments);                            \
    va_end(arguments)

tw_scope *test_scope(void)
{
    if (!context) {
        context = tw_context_new();
        ck_assert(context && tw_context_add_path(context, BUILD_FOLDER "/plugins") == TW_OK);
    }
    return context->scope;
}

void harness_release(void)
{
    tw_context_free(context);
    context = NULL;
}

tw_random *test_random(unsigned seed)
{
    return stream_new(test_scope(), seed, STREAM_METHOD, 1, NULL);
}

/* Check's own assertions write to a pipe each time they pass, which long loops would feel. */
#define FAIL_AT(file, line, ...) _ck_assert_failed(file, line, "", __VA_ARGS__)

void harness_near(const char *file, int line, const char *what, double got, double want,
                  double tolerance, double floor)
{
    if (got != want && !(fabs(got - want) <= tolerance * fmax(fabs(want), floor)))
        FAIL_AT(file, line, "%s is %.17g, expected %.17g within %g", what, got, want, tolerance);
}

void harness_contains(const char *file, int line, const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        FAIL_AT(file, line, "\"%.1500s\" does not contain \"%s\"", text ? text : "(null)", part);
}

void harness_status(const char *file, int line, const json_t *ended, const char *statuses)
{
    const char *status = text_at(ended, "status");
    ck_assert_msg(strstr(statuses, status), "%s:%d: %s ended `%s`, expected %s: %s", file, line,
                  text_at(ended, "optimizer"), status, statuses, text_at(ended, "message"));
}

void harness_ok(const char *file, int line, const char *what, tw_status status)
{
    if (status != TW_OK)
        FAIL_AT(file, line, "%s gave status %d: %.1500s", what, status,
                context ? context->error : "");
}

void write_bytes(const char *name, const void *bytes, size_t size)
{
    json_object_clear(context_of(test_scope())->hashes); /* an earlier pipeline may have read it */
    assert_ok(file_write(test_scope(), name, NULL, 0, bytes, size));
}

void write_text(const char *name, const char *format, ...)
{
    FORMATTED(text, format);
    write_bytes(name, text, strlen(text));
}

void write_npy(const char *name, const double *values, size_t rows, size_t columns)
{
    destination here = {.scope = test_scope(), .results = ".", .prefix = ""};
    record nowhere = record_on(&here, keep_json(json_object()));
    json_object_clear(context->hashes);
    assert_ok(tw_record_array(&nowhere.public, NULL, name, values, rows, columns));
}

char *read_text(const char *name)
{
    char *text;
    size_t size;
    assert_ok(file_read_text(test_scope(), name, 1 << 30, &text, &size));
    return text;
}

double *read_npy(const char *name, size_t count)
{
    char *bytes;
    size_t size;
    assert_ok(file_read_text(test_scope(), name, 1 << 30, &bytes, &size));
    const size_t header = 10 + (unsigned char)bytes[8] + 256 * (size_t)(unsigned char)bytes[9];
    assert_contains(bytes + 10, "f8'");
    ck_assert_uint_eq(size, header + count * sizeof(double));
    return (double *)(bytes + header);
}

static tw_status run_text(const char *text, bool reported, json_t **results)
{
    static int folders;
    write_bytes("test.yaml", text, strlen(text));
    results_folder = tw_format(test_scope(), "results-%d", ++folders);
    context->reported = false;
    return explain(test_scope(),
                   pipeline_run(test_scope(), "test.yaml", results_folder, reported, results));
}

json_t *run_all(const char *format, ...)
{
    FORMATTED(text, format);
    json_t *results;
    assert_ok(run_text(text, true, &results));
    return results;
}

json_t *run_one(const char *format, ...)
{
    FORMATTED(text, format);
    json_t *results;
    assert_ok(run_text(text, false, &results));
    return json_at(results, "runs.0");
}

json_t *run_reports(json_t *results)
{
    results_folder = ".";
    assert_ok(results_finish(test_scope(), results, results_folder, NULL));
    return results;
}

const char *result_path(const char *path)
{
    return tw_format(test_scope(), "%s/%s", results_folder, path);
}

const char *refusal(const char *format, ...)
{
    FORMATTED(text, format);
    json_t *results;
    const tw_status status = run_text(text, false, &results);
    ck_assert_msg(status == TW_BAD_INPUT || status == TW_UNFIT, "not refused (%d): %.1000s", status,
                  text);
    return tw_format(test_scope(), "%s", context->error);
}

json_t *json_at(const json_t *json, const char *path)
{
    for (char *rest = tw_format(test_scope(), "%s", path); rest;) {
        const char *key = strsep(&rest, ".");
        const json_t *inner = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10))
                                                  : json_object_get(json, key);
        if (!inner)
            FAIL_AT(__FILE__, __LINE__, "no `%s` of %s in %.1500s", key, path, json_shown(json));
        json = inner;
    }
    return (json_t *)json;
}

json_t *keep_json(json_t *json)
{
    return tw_json_keep(test_scope(), json);
}

const char *json_shown(const json_t *json)
{
    char *text = json_dumps(json, JSON_ENCODE_ANY);
    assert_ok(tw_defer(test_scope(), free, text));
    return text;
}

double number_at(const json_t *json, const char *path)
{
    json = json_at(json, path);
    if (!json_is_number(json) && !json_is_null(json))
        FAIL_AT(__FILE__, __LINE__, "%s is not a number", path);
    return json_is_null(json) ? NAN : json_number_value(json);
}

const char *text_at(const json_t *json, const char *path)
{
    const char *text = json_string_value(json_at(json, path));
    ck_assert_msg(text != NULL, "%s is not text", path);
    return text;
}

static tw_run *open_task(const task *t, size_t seed)
{
    run *r;
    assert_ok(run_new(test_scope(), session_new(test_scope(), seed, NULL), t, &r));
    double *start = tw_vector(&r->public);
    task_start(t, stream_new(test_scope(), seed, STREAM_START, 0, NULL), 0, start);
    r->public.start = start;
    return &r->public;
}

tw_run *open_run(const char *format, ...)
{
    FORMATTED(text, format);
    write_bytes("test.yaml", text, strlen(text));
    plan p;
    task *t;
    assert_ok(plan_parse(test_scope(), "test.yaml", NULL, &p));
    assert_ok(plan_expand(test_scope(), "test.yaml", &p));
    assert_ok(task_open(test_scope(), p.problem_list.items[0].spec, &t));
    return open_task(t, p.seed);
}

tw_run *open_run_on(const tw_problem *problem)
{
    task *t;
    assert_ok(task_wrap(test_scope(), problem, NULL, &t));
    return open_task(t, 0);
}

tw_point *point_at(tw_run *r, const double *x)
{
    tw_point *point = tw_point_new(r);
    tw_copy(r->n, x ? x : r->start, point->x);
    assert_ok(tw_evaluate(r, point));
    return point;
}

tw_finding verdict_at(tw_run *r, const double *x)
{
    tw_instance i;
    tw_finding found;
    assert_ok(
        tw_create(r->scope, TW_KIND_VERDICT, &(tw_node){.text = default_plugins.verdict}, &i));
    const tw_verdict_plugin *verdict = i.plugin;
    const tw_point *point = point_at(r, x);
    assert_ok(verdict->init(i.state, r));
    verdict->observe(i.state, point_at(r, NULL), NULL);
    verdict->observe(i.state, point, NULL);
    assert_ok(verdict->test(i.state, point, 0, 0, &found));
    return found;
}

const tw_result *solve(const tw_problem *problem, const char *format, ...)
{
    FORMATTED(text, format);
    const tw_result *result;
    assert_ok(tw_solve(context, problem, text, &result));
    context->call = NULL; /* so that the next call leaves this result standing */
    return result;
}

shell_result shell(const char *format, ...)
{
    FORMATTED(text, format);
    const char *command = tw_format(
        test_scope(), "PATH='%s':\"$PATH\"; (%s\n) </dev/null >.out 2>.err", BUILD_FOLDER, text);
    const int status = system(command);
    return (shell_result){WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(".out"),
                          read_text(".err")};
}
