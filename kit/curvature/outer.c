#include <talweg/kit/dense.h>
#include <talweg/kit/outer.h>

enum { BLOCK = 256 }; /* vectors: enough for level-3 speed */

static size_t kept_rows(const tw_problem *problem, unsigned needs)
{
    return needs & TW_OUTER_EACH_ROW ? problem->residual_count
                                     : tw_smaller(problem->residual_count, problem->n);
}

bool tw_outer_offered(const tw_problem *problem)
{
    return tw_extension(problem, TW_CURVATURE) || problem->residual_count;
}

tw_status tw_outer_fits(tw_scope *scope, const tw_problem *problem, unsigned needs)
{
    if (!tw_outer_offered(problem))
        return tw_unfit(scope, "the outer product needs a loss over rows of data or a sum of "
                               "squares, such as `network`, `fit` or `least-squares`; the "
                               "estimators `exact` and `finite-difference` fit any problem");
    if (tw_extension(problem, TW_CURVATURE))
        return TW_OK;
    return tw_room(scope, 8.0 * kept_rows(problem, needs) * problem->n, "the residuals' Jacobian",
                   "use `exact`, whose products need no matrix");
}

tw_status tw_outer_open(tw_outer *o, tw_scope *scope, tw_run *run, unsigned needs)
{
    const size_t n = run->n;
    *o = (tw_outer){.curvature = tw_extension(run->problem, TW_CURVATURE), .capacity = BLOCK};
    if (o->curvature) {
        o->penalty = o->curvature->penalty;
        o->capacity = o->curvature->width > BLOCK ? o->curvature->width : BLOCK;
    } else {
        o->rows = kept_rows(run->problem, needs);
        o->jacobian = tw_doubles(scope, o->rows * n);
        o->residuals = tw_doubles(scope, o->rows);
        if (o->rows < run->problem->residual_count) {
            o->point = tw_point_new(run);
            if (!o->point)
                return TW_NO_MEMORY;
        }
    }
    if (!o->penalty)
        o->penalty = tw_doubles(scope, n);
    if (needs & TW_OUTER_PASSES)
        o->block = tw_doubles(scope, o->capacity * n);
    return tw_allocated(scope);
}

tw_status tw_outer_update(tw_outer *o, tw_run *run, const tw_point *at)
{
    if (o->curvature)
        return TW_OK;
    if (!o->point)
        return tw_residuals(run, at, o->residuals, o->jacobian);
    tw_point_copy(run, o->point, at);
    return tw_factor(run, o->point, o->jacobian, o->residuals);
}

static size_t rows_at(const tw_run *run, const tw_point *at)
{
    return at->batch.rows ? at->batch.count : run->problem->rows;
}

/* Pays for one evaluation on the point's batch. */
static tw_status charge(tw_run *run, const tw_point *at, tw_counter counter, double passes)
{
    const double share = at->batch.rows ? (double)at->batch.count / run->problem->rows : 1;
    return tw_charge(run, counter, 1, passes * share);
}

tw_status tw_outer_charge(const tw_outer *o, tw_run *run, const tw_point *at)
{
    return charge(run, at, TW_HESSIANS, o->curvature->width);
}

/* The vectors of `count` rows of the point's batch. */
static tw_status fill_block(tw_outer *o, tw_run *run, const tw_point *at, size_t first,
                            size_t count)
{
    void *self = run->problem->self;
    const size_t each = o->curvature->width * run->n;
    if (!at->batch.rows)
        return o->curvature->factors(self, at->x, first, count, o->block);
    for (size_t i = 0; i < count; i++)
        TW_TRY(
            o->curvature->factors(self, at->x, at->batch.rows[first + i], 1, o->block + i * each));
    /* The factors carry 1 / sqrt(N) for all the rows, and this mean is over the batch. */
    tw_scale(count * each, sqrt((double)run->problem->rows / at->batch.count), o->block, o->block);
    return TW_OK;
}

static tw_status pass_factors(tw_outer *o, tw_run *run, const tw_point *at, tw_outer_sink *sink,
                              void *self)
{
    const size_t width = o->curvature->width, rows = rows_at(run, at), tile = o->capacity / width;
    TW_TRY(tw_outer_charge(o, run, at));
    for (size_t first = 0; first < rows; first += tile) {
        const size_t count = tw_smaller(tile, rows - first);
        TW_TRY(tw_charge(run, TW_HESSIANS, 0, 0));
        TW_TRY(fill_block(o, run, at, first, count));
        if (!tw_finite(count * width * run->n, o->block))
            return TW_UNDEFINED;
        sink(self, o->block, count * width);
    }
    return TW_OK;
}

tw_status tw_outer_pass(tw_outer *o, tw_run *run, const tw_point *at, tw_outer_sink *sink,
                        void *self)
{
    if (o->curvature)
        return pass_factors(o, run, at, sink, self);
    for (size_t first = 0; first < o->rows; first += o->capacity) {
        const size_t count = tw_smaller(o->capacity, o->rows - first);
        for (size_t j = 0; j < run->n; j++)
            for (size_t i = 0; i < count; i++)
                o->block[i * run->n + j] = o->jacobian[first + i + j * o->rows];
        sink(self, o->block, count);
    }
    return TW_OK;
}

tw_status tw_outer_product(tw_outer *o, tw_run *run, const tw_point *at, const double *v,
                           double *bv)
{
    if (o->curvature) {
        TW_TRY(charge(run, at, TW_PRODUCTS, 1));
        return o->curvature->product(run->problem->self, at, v, bv);
    }
    tw_gemv('N', o->rows, run->n, 1, o->jacobian, o->rows, v, 0, o->residuals);
    tw_gemv('T', o->rows, run->n, 1, o->jacobian, o->rows, o->residuals, 0, bv);
    return TW_OK;
}

tw_status tw_outer_matrix(tw_outer *o, tw_run *run, const tw_point *at, double *b)
{
    if (o->curvature) {
        TW_TRY(tw_outer_charge(o, run, at));
        return o->curvature->matrix(run->problem->self, at, b);
    }
    tw_syrk('T', run->n, o->rows, 1, o->jacobian, o->rows, 0, b, run->n);
    tw_mirror_lower(run->n, b);
    return TW_OK;
}

tw_status tw_outer_diagonal(tw_outer *o, tw_run *run, const tw_point *at, double *d)
{
    if (o->curvature) {
        TW_TRY(tw_outer_charge(o, run, at));
        return o->curvature->diagonal(run->problem->self, at, d);
    }
    for (size_t j = 0; j < run->n; j++)
        d[j] = tw_dot(o->rows, o->jacobian + j * o->rows, o->jacobian + j * o->rows);
    return TW_OK;
}
