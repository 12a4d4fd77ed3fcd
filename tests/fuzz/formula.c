/* A libFuzzer target for the formula compiler. The input's first line is read as an objective, a
 * constraint and a condition, and its other lines are the parts p, q and r of `define`. Whatever
 * compiles is evaluated with all its derivatives. */
#include "base/context.h"
#include <talweg/kit/formula/objective.h>
#include <talweg/kit/formula/variables.h>

enum { N = 6, ROWS = 3, LINES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const tw_variable variables[] = {{"x", 0}, {"y", 0}, {"z", 4}};

static void evaluate(graph *g, term t, uint32_t loop, const tw_node *where)
{
    double x[N] = {0.5, -1, 0, 1, 2, 3}, f, out[N * N];
    const tw_point at = {.x = x};
    tw_problem problem = {.n = N};
    objective o;
    if (objective_init(&o, g, graph_sum(g, t, loop, 0), where, &problem) != TW_OK)
        return;
    problem.value(&o, &at, &f);
    problem.gradient(&o, &at, &f, out);
    problem.product(&o, &at, x, out);
    problem.hessian(&o, &at, out);
}

static void try_reading(tw_scope *scope, const tw_node *text, const tw_node *define, int reading)
{
    static const char *const names[] = {"t", "u"};
    static const double columns[2 * ROWS] = {1, 2, 4, -0.5, 0, 1e300};
    language l;
    if (language_open(&l, scope, define, variables, TW_COUNT(variables)) != TW_OK)
        return;
    l.graph.max_points = 2000; /* small limits keep each input quick */
    l.tokens_left = 2000;
    language_place(&l, variables);
    if (reading >= 2)
        language_set_columns(&l, names, TW_COUNT(names), columns, ROWS);
    formula_constraint c = {.loop = l.rows};
    const tw_status status = reading == 1   ? language_constraint(&l, text, &c)
                             : reading == 3 ? language_condition(&l, text, &c.function)
                                            : language_formula(&l, text, &c.function);
    if (status == TW_OK)
        evaluate(&l.graph, c.function, c.loop, text);
}

static void try_lines(tw_scope *scope, char *text)
{
    static const tw_node p = {.text = "p"}, q = {.text = "q"}, r = {.text = "r"};
    const tw_node *keys[] = {&p, &q, &r}, *items[LINES];
    tw_node lines[LINES];
    size_t count = 0;
    for (; text && count < LINES; count++) {
        lines[count] = (tw_node){.text = strsep(&text, "\n"), .file = "", .line = 1, .column = 1};
        items[count] = &lines[count];
    }
    const tw_node define = {
        .form = TW_MAPPING, .count = count - 1, .keys = keys, .items = items + 1};
    for (int reading = 0; reading < 4; reading++)
        try_reading(scope, &lines[0], &define, reading);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tw_context *context = tw_context_new();
    tw_scope *scope = context ? context->scope : NULL;
    char *text = scope ? tw_format(scope, "%.*s", (int)size, size ? (const char *)data : "") : NULL;
    if (text)
        try_lines(scope, text);
    tw_context_free(context);
    return 0;
}
