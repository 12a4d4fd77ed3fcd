/* Optimal Brain Surgeon (Hassibi and Stork, 1993) removes the weight q with the least
 * w_q^2 / (2 P_qq), and moves all by -w_q P u_q / P_qq. Optimal Brain Damage (LeCun, Denker and
 * Solla, 1990) is the same for a diagonal P, and magnitude pruning for P = I; both move only q. */
#include "pruning.h"

tw_status surgeon_open(surgeon *s, tw_run *run, pruning_method method, double alpha,
                       size_t largest_group)
{
    *s = (surgeon){.method = method,
                   .alpha = alpha,
                   .base = tw_vector(run),
                   .w = tw_vector(run),
                   .pivots = tw_vector(run),
                   .removed = TW_NEW(run->scope, bool, run->n),
                   .skipped = TW_NEW(run->scope, bool, run->n)};
    const unsigned needs = method == OBS ? TW_OUTER_PASSES : 0;
    if (method != MAGNITUDE && !(s->source = tw_outer_open(run->scope, run, needs)))
        return TW_NO_MEMORY;
    if (method == OBS) {
        s->columns = tw_doubles(run->scope, run->n * largest_group);
        s->inverse = tw_doubles(run->scope, run->n * run->n);
    }
    return tw_allocated(run->scope);
}

tw_status surgeon_update(surgeon *s, tw_run *run, const pruned *model, tw_point *point)
{
    const size_t count = model->count;
    s->from = model;
    tw_fill(count, 1, s->base);
    if (s->method == MAGNITUDE)
        return TW_OK;
    tw_copy(run->n, model->x, point->x);
    TW_TRY(tw_outer_update(s->source, point));
    if (s->method == OBD) {
        TW_TRY(tw_outer_diagonal(s->source, s->w));
        for (size_t i = 0; i < count; i++)
            s->base[i] = 1 / (s->w[model->left[i]] + s->alpha);
        return TW_OK;
    }
    TW_TRY(tw_outer_factor(s->source, s->alpha, model->left, count, s->inverse));
    TW_TRY(tw_outer_invert(count, s->inverse, s->inverse));
    for (size_t i = 0; i < count; i++)
        s->base[i] = s->inverse[i + i * count];
    return TW_OK;
}

static size_t least_salient(const surgeon *s)
{
    size_t best = SIZE_MAX;
    double least = INFINITY;
    for (size_t i = 0; i < s->from->count; i++) {
        if (s->removed[i] || s->skipped[i])
            continue;
        const double saliency = s->pivots[i] > 0 ? s->w[i] * s->w[i] / s->pivots[i] : INFINITY;
        if (best == SIZE_MAX || saliency < least) {
            best = i;
            least = saliency;
        }
    }
    return best;
}

/* Moves the weights, and keeps q removed: P <- P - P u_q u_q' P / P_qq. Only the columns that are
 * needed are brought up to date, so the next attempt can start from the same P. */
static void compensate(surgeon *s, size_t q, size_t done)
{
    const size_t count = s->from->count;
    double *column = s->columns + done * count;
    tw_copy(count, s->inverse + q * count, column);
    for (size_t k = 0; k < done; k++)
        tw_axpy(count, -s->columns[q + k * count], s->columns + k * count, column);
    const double scale = column[q] > 0 ? 1 / sqrt(column[q]) : 0;
    tw_scale(count, scale, column, column);
    tw_axpy(count, -s->w[q] * scale, column, s->w);
    for (size_t i = 0; i < count; i++)
        s->pivots[i] -= column[i] * column[i];
}

void surgeon_remove(surgeon *s, size_t n, size_t group, size_t skip, pruned *to)
{
    const pruned *from = s->from;
    for (size_t i = 0; i < from->count; i++) {
        s->w[i] = from->x[from->left[i]];
        s->pivots[i] = s->base[i];
        s->removed[i] = s->skipped[i] = false;
    }
    for (size_t k = 0; k < skip; k++)
        s->skipped[least_salient(s)] = true;
    for (size_t k = 0; k < group; k++) {
        const size_t q = least_salient(s);
        if (s->method == OBS)
            compensate(s, q, k);
        s->removed[q] = true;
    }
    tw_fill(n, 0, to->x);
    to->count = 0;
    for (size_t i = 0; i < from->count; i++)
        if (!s->removed[i]) {
            to->x[from->left[i]] = s->w[i];
            to->left[to->count++] = from->left[i];
        }
}
