#include <talweg/kit/outer.h>

#include <lapacke.h>
#include <talweg/kit/dense.h>

enum { BLOCK = 256 }; /* vectors: enough for level-3 speed */

/* Rounding in the sum of b b' changes its inverse by about epsilon times the sum's `growth`: its
 * trace, in units of alpha plus the penalty. Up to this, ten digits are safe. */
#define MOST_GROWTH 4e5

struct tw_outer {
    tw_run *run;
    const tw_point *at;
    const tw_curvature *curvature; /* or NULL for residuals */
    const double *penalty;
    size_t capacity;      /* the most vectors that a pass hands over at once */
    double *block, *work; /* [capacity x n] a vector after another; and for tw_outer_factor */
    double *jacobian;     /* or the triangle of its QR factors, which has the same outer product */
    double *residuals;
    size_t rows;
    tw_point *point; /* where the triangle is taken; NULL if the Jacobian is kept whole */
};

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
    if (tw_extension(problem, TW_CURVATURE))
        return TW_OK;
    if (!problem->residual_count)
        return tw_unfit(scope, "the outer product needs a loss over rows of data or a sum of "
                               "squares, such as `network`, `fit` or `least-squares`; the "
                               "estimators `exact` and `finite-difference` fit any problem");
    return tw_room(scope, 8.0 * kept_rows(problem, needs) * problem->n, "the residuals' Jacobian",
                   "use `exact`, whose products need no matrix");
}

tw_outer *tw_outer_open(tw_scope *scope, tw_run *run, unsigned needs)
{
    const tw_curvature *curvature = tw_extension(run->problem, TW_CURVATURE);
    tw_outer *o = TW_NEW(scope, tw_outer, 1);
    if (!o)
        return NULL;
    o->run = run;
    o->curvature = curvature;
    o->penalty = curvature && curvature->penalty ? curvature->penalty : tw_doubles(scope, run->n);
    o->capacity = tw_larger(BLOCK, curvature ? curvature->width : 0);
    o->rows = curvature ? 0 : kept_rows(run->problem, needs);
    o->jacobian = tw_doubles(scope, o->rows * run->n);
    o->residuals = tw_doubles(scope, o->rows);
    if (!curvature && o->rows < run->problem->residual_count && !(o->point = tw_point_new(run)))
        return NULL;
    if (needs & TW_OUTER_PASSES) {
        o->block = tw_doubles(scope, o->capacity * run->n);
        o->work = tw_doubles(scope, (o->capacity + TW_QR_WORK) * run->n);
    }
    return tw_allocated(scope) == TW_OK ? o : NULL;
}

const double *tw_outer_penalty(const tw_outer *o)
{
    return o->penalty;
}

tw_status tw_outer_update(tw_outer *o, const tw_point *at)
{
    o->at = at;
    if (o->curvature)
        return TW_OK;
    if (!o->point)
        return tw_residuals(o->run, at, o->residuals, o->jacobian);
    tw_point_copy(o->run, o->point, at);
    return tw_factor(o->run, o->point, o->jacobian, o->residuals);
}

/* Of all the rows, in the point's batch. */
static double batch_fraction(const tw_outer *o)
{
    return o->at->batch.rows ? (double)o->at->batch.count / o->run->problem->rows : 1;
}

tw_status tw_outer_charge(const tw_outer *o)
{
    return tw_charge(o->run, TW_HESSIANS, 1, o->curvature->width * batch_fraction(o));
}

/* The vectors of `count` rows of the point's batch. */
static tw_status fill_block(tw_outer *o, size_t first, size_t count)
{
    const tw_problem *problem = o->run->problem;
    const tw_point *at = o->at;
    const size_t n = problem->n, each = o->curvature ? o->curvature->width * n : n;
    if (!o->curvature) {
        tw_kernels_get(o->run->scope)
            ->f64->transpose(n, count, o->jacobian + first, o->rows, o->block, n);
        return TW_OK;
    }
    if (!at->batch.rows)
        return o->curvature->factors(problem->self, at->x, first, count, o->block);
    for (size_t i = 0; i < count; i++)
        TW_TRY(o->curvature->factors(problem->self, at->x, at->batch.rows[first + i], 1,
                                     o->block + i * each));
    /* The factors carry 1 / sqrt(N) for all the rows, and this mean is over the batch. */
    tw_scale(count * each, sqrt((double)problem->rows / at->batch.count), o->block, o->block);
    return TW_OK;
}

tw_status tw_outer_pass(tw_outer *o, tw_outer_sink *sink, void *self)
{
    const size_t width = o->curvature ? o->curvature->width : 1, tile = o->capacity / width;
    size_t rows = o->rows;
    if (o->curvature) {
        rows = o->at->batch.rows ? o->at->batch.count : o->run->problem->rows;
        TW_TRY(tw_outer_charge(o));
    }
    for (size_t first = 0; first < rows; first += tile) {
        const size_t count = tw_smaller(tile, rows - first);
        TW_TRY(tw_charge(o->run, TW_HESSIANS, 0, 0)); /* checks the time limit */
        TW_TRY(fill_block(o, first, count));
        if (!tw_finite(count * width * o->run->n, o->block))
            return TW_UNDEFINED;
        sink(self, o->block, count * width);
    }
    return TW_OK;
}

tw_status tw_outer_product(tw_outer *o, const double *v, double *bv)
{
    if (o->curvature) {
        TW_TRY(tw_charge(o->run, TW_PRODUCTS, 1, batch_fraction(o)));
        return o->curvature->product(o->run->problem->self, o->at, v, bv);
    }
    tw_gemv('N', o->rows, o->run->n, 1, o->jacobian, o->rows, v, 0, o->residuals);
    tw_gemv('T', o->rows, o->run->n, 1, o->jacobian, o->rows, o->residuals, 0, bv);
    return TW_OK;
}

tw_status tw_outer_matrix(tw_outer *o, double *b)
{
    if (o->curvature) {
        TW_TRY(tw_outer_charge(o));
        return o->curvature->matrix(o->run->problem->self, o->at, b);
    }
    tw_syrk('T', o->run->n, o->rows, 1, o->jacobian, o->rows, 0, b, o->run->n);
    tw_mirror_lower(o->run->n, b);
    return TW_OK;
}

tw_status tw_outer_diagonal(tw_outer *o, double *d)
{
    if (o->curvature) {
        TW_TRY(tw_outer_charge(o));
        return o->curvature->diagonal(o->run->problem->self, o->at, d);
    }
    for (size_t j = 0; j < o->run->n; j++)
        d[j] = tw_dot(o->rows, o->jacobian + j * o->rows, o->jacobian + j * o->rows);
    return TW_OK;
}

typedef struct {
    const size_t *chosen;
    size_t n, size;
    double *r, *work;
} triangle;

static size_t variable(const triangle *t, size_t j)
{
    return t->chosen ? t->chosen[j] : j;
}

static void add_rows(void *self, const double *b, size_t count)
{
    const triangle *t = self;
    for (size_t j = 0; j < t->size; j++)
        for (size_t i = 0; i < count; i++)
            t->work[i + j * count] = b[i * t->n + variable(t, j)];
    tw_qr_add_rows(t->size, t->r, count, t->work, t->work + count * t->size);
}

/* A model's structure gives the whole sum fast, so that is factored where it is well conditioned.
 * Otherwise the vectors join a QR factor, in which no terms of size 1 / alpha cancel. */
tw_status tw_outer_factor(tw_outer *o, double alpha, const size_t *chosen, size_t size, double *r)
{
    triangle t = {chosen, o->run->n, size, r, o->work};
    double growth = 0;
    TW_TRY(tw_outer_matrix(o, r));
    /* No entry moves to a later place, so this works in place. */
    for (size_t j = 0; j < size; j++) {
        const double penalty = o->penalty[variable(&t, j)];
        for (size_t i = 0; i < size; i++)
            r[i + j * size] = i <= j ? r[variable(&t, i) + variable(&t, j) * t.n] : 0;
        growth += (r[j + j * size] - penalty) / (alpha + penalty);
        r[j + j * size] += alpha;
    }
    if (growth <= MOST_GROWTH && tw_cholesky('U', size, r))
        return TW_OK;
    tw_fill(size * size, 0, r);
    for (size_t j = 0; j < size; j++)
        r[j + j * size] = sqrt(alpha + o->penalty[variable(&t, j)]);
    return tw_outer_pass(o, add_rows, &t);
}

tw_status tw_outer_invert(size_t size, const double *r, double *p)
{
    for (size_t j = 0; j < size; j++) /* R' is a Cholesky factor, but for its diagonal's signs */
        for (size_t i = j; i < size; i++)
            p[i + j * size] = r[j + i * size];
    if (LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', size, p, size) != 0)
        return TW_UNDEFINED;
    tw_mirror_lower(size, p);
    return tw_finite(size * size, p) ? TW_OK : TW_UNDEFINED;
}
