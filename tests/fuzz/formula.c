/* A libFuzzer target for the formula compiler. The input's first line is read as an objective, a
 * constraint, a condition and a model, and its other lines are the parts p, q and r of `define`.
 * Whatever compiles is evaluated with all its derivatives. */
#include "base/context.h"
#include "kit/formula/parser.h"

enum { N = 6, ROWS = 3, LINES = 4 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const tw_variable variables[] = {{"x", 0}, {"y", 0}, {"z", 4}};

static void evaluate(tw_formulas *formulas, tw_term t)
{
    double x[N] = {0.5, -1, 0, 1, 2, 3}, f, out[N];
    const tw_point at = {.x = x};
    tw_problem problem = {.n = N};
    if (tw_formula_objective(&formulas, t, &problem) != TW_OK)
        return;
    problem.value(problem.self, &at, &f);
    problem.gradient(problem.self, &at, &f, out);
    problem.product(problem.self, &at, x, out);
    tw_pattern pattern;
    if (problem.hessian_pattern(problem.self, &pattern) == TW_OK)
        problem.hessian_entries(problem.self, &at, tw_doubles(formulas->scope, pattern.count));
}

static void try_reading(tw_scope *scope, const tw_node *text, const tw_node *define, int reading)
{
    static const char *const names[] = {"t", "u"};
    static const double values[2 * ROWS] = {1, -0.5, 2, 0, 4, 1e300};
    const tw_dataset table = {.columns = TW_COUNT(names), .names = names, .values = values};
    const tw_problem problem = {.variables = variables, .variable_count = TW_COUNT(variables)};
    tw_formulas *f;
    if (tw_formulas_open(scope, define, &problem, &f) != TW_OK ||
        (reading >= 2 && tw_formulas_use_rows(f, &table, NULL, ROWS) != TW_OK))
        return;
    f->graph.max_points = 2000; /* small limits keep each input quick */
    f->tokens_left = 2000;
    const tw_formula_form form = reading == 3   ? TW_FORMULA_CONDITION
                                 : reading == 4 ? TW_FORMULA_MODELLED
                                                : TW_FORMULA_NUMBER;
    formula_constraint c;
    if ((reading == 1 ? twf_parse_constraint(f, text, &c)
                      : tw_formula_read(f, text, form, &c.function)) == TW_OK)
        evaluate(f, c.function);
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
    for (int reading = 0; reading < 5; reading++)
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
