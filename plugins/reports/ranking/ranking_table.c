/* The ranking as people read it. The command prints these cells, and the page shows the same. */
#include "ranking.h"

char *format_text(const ranking *l, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = l->scope->host->format(l->scope, format, arguments);
    va_end(arguments);
    return text ? text : "";
}

const char *on_one_line(const ranking *l, const char *text)
{
    char *line = format_text(l, "%s", text);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = ' ';
    return line;
}

/* A swept method is named by its best setting, if that is the same on every problem. */
static const char *label_of(const ranking *l, size_t method)
{
    const char *label = NULL;
    for (const comparison *c = l->comparisons; c < l->comparisons + l->study.problem_count; c++) {
        if (c->chosen[method] == NO_ENTRY)
            continue;
        const char *chosen = c->problem->entries[c->chosen[method]].optimizer;
        if (label && strcmp(label, chosen) != 0)
            return format_text(l, "%s, tuned for each", l->study.methods[method]);
        label = chosen;
    }
    return label;
}

/* Such as "converged 8, failed 2", over all of the method's settings and seeds. */
static const char *count_statuses(const ranking *l, size_t method)
{
    static const char *const statuses[] = {"converged",  "limit",       "stalled",
                                           "infeasible", "unbounded",   "failed",
                                           "crashed",    "interrupted", "skipped"};
    size_t counts[TW_COUNT(statuses)] = {0};
    for (size_t p = 0; p < l->study.problem_count; p++)
        for (size_t e = 0; e < l->study.problems[p].entry_count; e++) {
            const study_entry *entry = &l->study.problems[p].entries[e];
            for (size_t r = 0; entry->method == method && r < json_array_size(entry->runs); r++)
                for (size_t k = 0; k < TW_COUNT(statuses); k++)
                    counts[k] += run_ended(json_array_get(entry->runs, r), statuses[k]);
        }
    const char *text = "";
    for (size_t k = 0; k < TW_COUNT(statuses); k++)
        if (counts[k])
            text = format_text(l, "%s%s%s %zu", text, *text ? ", " : "", statuses[k], counts[k]);
    return text;
}

/* The median amount; or with several problems, the median of their median ratios to the best. */
static double median_amount(const ranking *l, size_t method, size_t target)
{
    const size_t problems = l->study.problem_count;
    double *medians = l->work, *values = l->work + problems;
    for (size_t p = 0; p < problems; p++) {
        const comparison *c = &l->comparisons[p];
        for (size_t s = 0; s < c->reported; s++)
            values[s] = problems > 1 ? comparison_ratio(l, c, method, s, target)
                                     : comparison_outcome(c, method, s)->amounts[target];
        medians[p] = median_of(values, c->reported);
    }
    return (l->measure.is_cost ? 1 : l->comparisons->value_sign) * median_of(medians, problems);
}

/* Final values of different problems have no common scale. */
static size_t median_columns(const ranking *l)
{
    return l->measure.is_cost || l->study.problem_count == 1 ? l->measure.cases : 0;
}

static const char *describe_targets(const ranking *l)
{
    const size_t problems = l->study.problem_count;
    const comparison *c = l->comparisons;
    if (!l->measure.is_cost)
        return format_text(l, "Ranked by the final %s%s.", l->measure.noun,
                           problems > 1 && strcmp(l->measure.name, "objective") == 0 ? ""
                           : c->value_sign < 0 ? ", highest first"
                                               : ", lowest first");
    size_t stated = 0;
    for (size_t p = 0; p < problems; p++)
        stated += l->comparisons[p].stated;
    const char *source = stated == problems ? "as stated"
                         : stated           ? "as stated, or else the best found"
                                            : "the best found";
    const tw_number_text best = format_number(c->problem->sign * c->best, 7);
    return format_text(l, "Ranked by %s to reach f* + t (f0 - f*), with f*%s %s.", l->measure.noun,
                       problems > 1 ? "" : format_text(l, " = %s,", best.text), source);
}

/* Empty where there is nothing to say. */
static const char *describe_sample(const ranking *l)
{
    const comparison *c = l->comparisons;
    for (size_t p = 0; p < l->study.problem_count; p++)
        c = l->comparisons[p].seed_count > c->seed_count ? &l->comparisons[p] : c;
    const char *seeds = c->tuning ? format_text(l, "%zu seed%s; settings were chosen on %zu more",
                                                c->reported, c->reported > 1 ? "s" : "", c->tuning)
                                  : format_text(l, "%zu seeds", c->reported);
    if (l->study.problem_count > 1)
        return format_text(l, "%s over %zu problems%s%s.",
                           l->measure.is_cost ? "Median multiples of the best cost" : "Scores",
                           l->study.problem_count, c->seed_count > 1 ? " and " : "",
                           c->seed_count > 1 ? seeds : "");
    if (c->seed_count > 1)
        return format_text(l, "Medians of %s.", seeds);
    return json_array_size(l->study.runs) > c->problem->entry_count && !c->uneven
               ? "The repeats were identical, and count once."
               : "";
}

static void record_row(const ranking *l, const rank_row *row, tw_record *record)
{
    const char *label = label_of(l, row->method), *runs = count_statuses(l, row->method),
               *cells = "";
    double medians[TARGET_COUNT];
    for (size_t t = 0; t < median_columns(l); t++) {
        medians[t] = median_amount(l, row->method, t);
        const tw_number_text cell = format_median(&l->study, &l->measure, medians[t]);
        cells = format_text(l, "%s%s\t", cells, cell.text);
    }

    tw_record *item = tw_record_add_group(record, "methods");
    tw_record_number(item, "rank", row->rank);
    tw_record_text(item, "method", "%s", l->study.methods[row->method]);
    tw_record_text(item, "label", "%s", label);
    tw_record_number(item, "score", row->score);
    if (!isnan(row->range[0]))
        tw_record_numbers(item, "interval", row->range, 2);
    if (!isnan(row->behind[0]))
        tw_record_numbers(item, "behind", row->behind, 2);
    if (row > l->rows)
        tw_record_flag(item, "separated", row->separated);
    tw_record_number(item, "reached", row->reached);
    tw_record_numbers(item, "medians", medians, median_columns(l));
    tw_record_text(item, "runs", "%s", runs);
    if (json_array_size(l->study.runs) > 1)
        tw_record_say(record, "%zu\t%s\t%.2f\t%.0f%%\t%s%s%s", row->rank, on_one_line(l, label),
                      row->score, floor(100 * row->reached + 1e-9), cells, runs,
                      row->separated ? "" : "; not separated from the one above");
}

void record_table(const ranking *l, tw_record *record)
{
    const char *targets = describe_targets(l), *sample = describe_sample(l);
    tw_record_text(record, "description", "%s%s%s", targets, *sample ? " " : "", sample);
    if (json_array_size(l->study.runs) > 1) {
        tw_record_say(record, "%s", targets);
        if (*sample)
            tw_record_say(record, "%s", sample);
        if (l->measure.is_cost)
            tw_record_say(record, "rank\toptimizer\tscore\treached\tt=%s\t%s\t%s\t%s\truns",
                          target_names[0], target_names[1], target_names[2], target_names[3]);
        else
            tw_record_say(record, "rank\toptimizer\tscore\tfinished\t%s%sruns",
                          median_columns(l) ? l->measure.noun : "", median_columns(l) ? "\t" : "");
    }
    for (size_t i = 0; i < l->study.method_count; i++)
        record_row(l, &l->rows[i], record);
}
