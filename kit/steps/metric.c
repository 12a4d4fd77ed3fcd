#include <talweg/kit/metric.h>

#include <float.h>
#include <lapacke.h>
#include <talweg/kit/dense.h>

enum { MOST_SHIFTS = 14 };

tw_status solves_itself(tw_scope *scope, const tw_node *spec, bool *solves)
{
    tw_instance instance;
    TW_TRY(tw_create(scope, TW_KIND_HESSIAN, spec, &instance));
    const tw_hessian_plugin *plugin = instance.plugin;
    *solves = plugin->solve || plugin->inverse;
    tw_scope_close(instance.scope);
    return TW_OK;
}

tw_status metric_fits(tw_scope *scope, const tw_problem *problem, const tw_node *spec)
{
    bool solves = false;
    TW_TRY(solves_itself(scope, spec, &solves));
    return tw_fits(scope, TW_KIND_HESSIAN, spec, problem, solves ? TW_USE_SOLVE : TW_USE_MATRIX);
}

tw_status metric_init(metric *m, tw_run *run, const tw_node *spec, bool own)
{
    bool solves = false;
    *m = (metric){.run = run};
    if (!spec) {
        m->own = own && !run->batch ? tw_extension(run->problem, TW_PRECONDITIONER) : NULL;
        return TW_OK;
    }
    TW_TRY(solves_itself(run->scope, spec, &solves));
    TW_TRY(tw_estimator_open(run, spec, solves ? TW_USE_SOLVE | TW_USE_DIAGONAL : TW_USE_MATRIX,
                             &m->estimator));
    m->factor = solves ? NULL : tw_doubles(run->scope, run->n * run->n);
    m->diagonal = !solves || m->estimator->plugin->diagonal ? tw_vector(run) : NULL;
    return tw_allocated(run->scope);
}

/* Takes sizes, and puts their mean in place of zeros. Whether that changed anything. */
static bool make_positive(size_t n, double *d)
{
    double mean = 0;
    bool changed = false;
    for (size_t i = 0; i < n; i++) {
        changed |= d[i] < DBL_MIN;
        d[i] = fabs(d[i]);
        mean += d[i] / n;
    }
    for (size_t i = 0; changed && i < n; i++)
        d[i] = d[i] >= DBL_MIN ? d[i] : mean >= DBL_MIN ? mean : 1;
    return changed;
}

/* Even the least shift keeps a null space from magnifying the gradient's rounding. The upper
 * triangle keeps the matrix for the next try. */
static tw_status factor_matrix(metric *m)
{
    const size_t n = m->run->n;
    double *a = m->factor, shift = sqrt(m->run->problem->epsilon);
    TW_TRY(tw_estimator_matrix(m->estimator, a));
    for (size_t i = 0; i < n; i++)
        m->diagonal[i] = a[i + i * n];
    make_positive(n, m->diagonal);
    for (int k = 0; k < MOST_SHIFTS; k++, shift *= 10) {
        for (size_t j = 0; j < n; j++) {
            a[j + j * n] = m->diagonal[j] * (1 + shift);
            for (size_t i = j + 1; i < n; i++)
                a[i + j * n] = a[j + i * n];
        }
        if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, a, n) == 0)
            return TW_OK;
    }
    return TW_UNDEFINED;
}

tw_status metric_update(metric *m, const tw_point *at)
{
    tw_status status = TW_UNDEFINED;
    if (m->own) {
        double passes = 0;
        status = m->own->update(m->run->problem->self, at, m->run->steps == 0, &passes);
        TW_TRY(tw_charge(m->run, TW_PRODUCTS, 0, passes));
    } else if (m->estimator) {
        status = tw_estimator_update(m->estimator, at);
        if (status == TW_OK && m->diagonal)
            status =
                m->factor ? factor_matrix(m) : tw_estimator_diagonal(m->estimator, m->diagonal);
    }
    m->form = status == TW_OK ? METRIC_SOLVE : METRIC_IDENTITY;
    if (status == TW_OK && m->diagonal && make_positive(m->run->n, m->diagonal))
        m->form = METRIC_DIAGONAL;
    return status == TW_UNDEFINED ? TW_OK : status;
}

static tw_status apply(const metric *m, const double *v, double *out)
{
    const size_t n = m->run->n;
    if (m->form == METRIC_IDENTITY) {
        tw_copy(n, v, out);
    } else if (m->own) {
        m->own->solve(m->run->problem->self, v, out);
    } else if (m->form == METRIC_DIAGONAL) {
        for (size_t i = 0; m->diagonal && i < n; i++)
            out[i] = v[i] / m->diagonal[i];
    } else if (m->factor) {
        tw_copy(n, v, out);
        tw_trsv('L', 'N', n, m->factor, n, out);
        tw_trsv('L', 'T', n, m->factor, n, out);
    } else {
        return tw_estimator_solve(m->estimator, v, out);
    }
    return TW_OK;
}

tw_status metric_solve(metric *m, const double *v, double *out, double *square)
{
    const tw_status status = apply(m, v, out);
    if (status != TW_UNDEFINED)
        TW_TRY(status);
    *square = status == TW_OK ? tw_dot(m->run->n, v, out) : NAN;
    if (m->form == METRIC_IDENTITY || (*square >= 0 && isfinite(*square)))
        return TW_OK;
    m->form = m->form == METRIC_SOLVE && m->diagonal ? METRIC_DIAGONAL : METRIC_IDENTITY;
    return TW_UNDEFINED;
}
