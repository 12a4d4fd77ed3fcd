#include "measure.h"

const double target_shares[TARGET_COUNT] = {1e-1, 1e-3, 1e-5, 1e-7};
const char *const target_names[TARGET_COUNT] = {"1e-1", "1e-3", "1e-5", "1e-7"};

measure measure_of(const study *s)
{
    static const measure costs[] = {
        {"seconds", "time", HISTORY_SECONDS, true, TARGET_COUNT},
        {"value", "function values", HISTORY_VALUE, true, TARGET_COUNT},
        {"gradient", "gradients", HISTORY_GRADIENT, true, TARGET_COUNT},
        {"hessian", "Hessians", HISTORY_HESSIAN, true, TARGET_COUNT},
        {"hessian_vector", "Hessian products", HISTORY_HESSIAN_VECTOR, true, TARGET_COUNT},
        {"evaluations", "evaluations", HISTORY_EVALUATIONS, true, TARGET_COUNT},
        {"passes", "passes over the data", HISTORY_PASSES, true, TARGET_COUNT},
    };
    const char *name = tw_text_of(s->json, "rank_by");
    for (size_t i = 0; i < TW_COUNT(costs); i++)
        if (!*name || strcmp(name, costs[i].name) == 0)
            return costs[i];
    return (measure){.name = name, .noun = name, .column = HISTORY_ABSENT, .cases = 1};
}

tw_number_text format_number(double value, int digits)
{
    return isfinite(value) ? tw_number_format(value, digits) : (tw_number_text){"-"};
}

tw_number_text format_count(double count)
{
    return format_number(count < 99.5 ? count : round(count), count < 99.5 ? 3 : 10);
}

static tw_number_text with_unit(double amount, const char *unit)
{
    tw_number_text p = format_count(amount);
    if (isfinite(amount))
        strncat(p.text, unit, sizeof p.text - strlen(p.text) - 1);
    return p;
}

tw_number_text format_seconds(double seconds)
{
    if (seconds >= 0.9995) /* what rounds to 1 in three digits */
        return with_unit(seconds, " s");
    return seconds >= 0.9995e-3 ? with_unit(seconds * 1e3, " ms") : with_unit(seconds * 1e6, " µs");
}

tw_number_text format_amount(const measure *m, double amount, double spread)
{
    if (!m->is_cost)
        return format_number(
            amount, spread > SAME_VALUE * fabs(amount) ? tw_number_digits(amount, spread, 6) : 6);
    return m->column == HISTORY_SECONDS ? format_seconds(amount) : format_count(amount);
}

tw_number_text format_median(const study *s, const measure *m, double median)
{
    return s->problem_count > 1 ? with_unit(median, "×") : format_amount(m, median, 0);
}
