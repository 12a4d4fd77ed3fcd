/* The GNU Scientific Library's multimin and multifit_nlinear. A step is one of their iterations. */
#include "common/external.h"

#include <float.h>
#include <gsl/gsl_errno.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <gsl/gsl_multimin.h>
#include <pthread.h>

enum { BFGS2, BFGS, FR, PR, STEEPEST, SIMPLEX, LM, LM_ACCEL, DOGLEG, DOUBLE_DOGLEG, SUBSPACE };

typedef struct {
    int method;
    double first_step, tolerance;

    external e;
    gsl_multimin_fdfminimizer *descent;
    gsl_multimin_function_fdf function_and_gradient;
    gsl_multimin_fminimizer *simplex;
    gsl_multimin_function function;
    gsl_multifit_nlinear_workspace *fit;
    gsl_multifit_nlinear_fdf residuals;
    double *r, *jacobian; /* the Jacobian by columns */
    double *sides;        /* [n] of the first simplex */
} gsl;

static const tw_option options[] = {
    TW_OPTION(gsl, method, TW_CHOICE, bfgs2,
              "bfgs2|bfgs|conjugate-fr|conjugate-pr|steepest-descent|simplex|lm|lm-accel|dogleg|"
              "double-dogleg|subspace",
              "`simplex` is Nelder and Mead's, from values alone; those after it need least "
              "squares."),
    TW_OPTION(gsl, first_step, TW_DOUBLE, 0.1, "(0, inf)",
              "A minimizer's first step, or the side of the first simplex."),
    TW_OPTION(gsl, tolerance, TW_DOUBLE, 0.1, "(0, 1)", "The accuracy of a line minimization."),
    {0},
};

/* GSL aborts on an error by default, and its handler is one for the whole process. The first
 * thread to call GSL switches it off, and the last to return puts the host program's back. */
static void suspend_handler(bool suspend)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static gsl_error_handler_t *saved;
    static size_t callers;
    pthread_mutex_lock(&lock);
    if (suspend && callers++ == 0)
        saved = gsl_set_error_handler_off();
    if (!suspend && --callers == 0)
        gsl_set_error_handler(saved);
    pthread_mutex_unlock(&lock);
}

static void value_and_gradient(const gsl_vector *x, void *state, double *f, gsl_vector *g)
{
    external *e = &((gsl *)state)->e;
    if (!external_evaluate(e, x->data, g != NULL)) {
        /* After the run's end, NaN ends every loop that compares values. */
        *f = e->status == TW_OK ? external_undefined(e) : NAN;
        if (g)
            gsl_vector_set_all(g, NAN);
        return;
    }
    *f = e->latest->f;
    if (g)
        tw_copy(x->size, e->latest->g, g->data);
    if (g || ((gsl *)state)->method == SIMPLEX)
        external_keep(e);
}

static double value(const gsl_vector *x, void *state)
{
    double f;
    value_and_gradient(x, state, &f, NULL);
    return f;
}

static void gradient(const gsl_vector *x, void *state, gsl_vector *g)
{
    double f;
    value_and_gradient(x, state, &f, g);
}

static bool evaluate_residuals(gsl *o, const gsl_vector *x, double *r, double *jacobian)
{
    tw_copy(x->size, x->data, o->e.latest->x);
    return o->e.status == TW_OK && tw_finite(x->size, x->data) &&
           external_check(&o->e, tw_residuals(o->e.run, o->e.latest, r, jacobian));
}

static int residuals(const gsl_vector *x, void *state, gsl_vector *r)
{
    gsl *o = state;
    if (!evaluate_residuals(o, x, r->data, NULL))
        gsl_vector_set_all(r, INFINITY); /* so that the step is rejected */
    return o->e.status == TW_OK ? GSL_SUCCESS : GSL_EBADFUNC;
}

static int jacobian(const gsl_vector *x, void *state, gsl_matrix *out)
{
    gsl *o = state;
    if (!evaluate_residuals(o, x, o->r, o->jacobian))
        return GSL_EBADFUNC;
    const gsl_matrix_view columns = gsl_matrix_view_array(o->jacobian, out->size2, out->size1);
    return gsl_matrix_transpose_memcpy(out, &columns.matrix);
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const gsl *o = state;
    const double n = (double)problem->n, rows = (double)problem->residual_count;
    (void)uses;
    if (o->method == SIMPLEX)
        return tw_room(scope, n * (n + 1) * sizeof(double), "the simplex", "use another method");
    if (o->method < LM)
        return TW_OK;
    if (!problem->residuals)
        return tw_unfit(scope, "this method of GSL's needs a least-squares problem");
    if (rows < n)
        return tw_unfit(scope, "GSL needs at least as many residuals as variables");
    return tw_room(scope, (3 * rows + 2 * n) * n * sizeof(double), "the Jacobian",
                   "use levenberg-marquardt");
}

static void release(void *state)
{
    gsl *o = state;
    gsl_multimin_fdfminimizer_free(o->descent);
    gsl_multimin_fminimizer_free(o->simplex);
    gsl_multifit_nlinear_free(o->fit);
}

static tw_status init(void *state, tw_run *run)
{
    gsl *o = state;
    const size_t n = run->n, rows = run->problem->residual_count;
    TW_TRY(tw_defer(run->scope, release, o));
    suspend_handler(true);
    if (o->method < SIMPLEX) {
        const gsl_multimin_fdfminimizer_type *const types[] = {
            gsl_multimin_fdfminimizer_vector_bfgs2, gsl_multimin_fdfminimizer_vector_bfgs,
            gsl_multimin_fdfminimizer_conjugate_fr, gsl_multimin_fdfminimizer_conjugate_pr,
            gsl_multimin_fdfminimizer_steepest_descent};
        o->function_and_gradient =
            (gsl_multimin_function_fdf){value, gradient, value_and_gradient, n, o};
        o->descent = gsl_multimin_fdfminimizer_alloc(types[o->method], n);
    } else if (o->method == SIMPLEX) {
        o->function = (gsl_multimin_function){value, n, o};
        o->sides = tw_vector(run);
        o->simplex = gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, n);
    } else {
        const gsl_multifit_nlinear_trs *const steps[] = {
            gsl_multifit_nlinear_trs_lm, gsl_multifit_nlinear_trs_lmaccel,
            gsl_multifit_nlinear_trs_dogleg, gsl_multifit_nlinear_trs_ddogleg,
            gsl_multifit_nlinear_trs_subspace2D};
        gsl_multifit_nlinear_parameters parameters = gsl_multifit_nlinear_default_parameters();
        parameters.trs = steps[o->method - LM];
        o->residuals = (gsl_multifit_nlinear_fdf){
            .f = residuals, .df = jacobian, .n = rows, .p = n, .params = o};
        o->r = tw_doubles(run->scope, rows);
        o->jacobian = tw_doubles(run->scope, rows * n);
        o->fit = gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &parameters, rows, n);
    }
    suspend_handler(false);
    return o->descent || o->simplex || o->fit ? external_init(&o->e, run) : TW_NO_MEMORY;
}

static int begin(gsl *o, const tw_point *at)
{
    const size_t n = o->e.run->n;
    const gsl_vector_const_view x = gsl_vector_const_view_array(at->x, n);
    external_begin(&o->e, at);
    if (o->descent)
        return gsl_multimin_fdfminimizer_set(o->descent, &o->function_and_gradient, &x.vector,
                                             o->first_step, o->tolerance);
    if (o->fit)
        return gsl_multifit_nlinear_init(&x.vector, &o->residuals, o->fit);
    tw_fill(n, o->first_step, o->sides);
    const gsl_vector_view sides = gsl_vector_view_array(o->sides, n);
    return gsl_multimin_fminimizer_set(o->simplex, &o->function, &x.vector, &sides.vector);
}

/* An iteration may find no better point: the core decides when that is a stall. */
static int minimize(gsl *o, const tw_point *at, tw_point *next)
{
    const int code = o->simplex ? gsl_multimin_fminimizer_iterate(o->simplex)
                                : gsl_multimin_fdfminimizer_iterate(o->descent);
    tw_point_copy(o->e.run, next, o->e.best);
    return next->f < at->f ? GSL_SUCCESS : code;
}

static int fit(gsl *o, tw_point *next)
{
    int code = gsl_multifit_nlinear_iterate(o->fit), reason;
    /* GSL returns after 15 rejected steps, though a shorter one may yet succeed. */
    if (code == GSL_ENOPROG &&
        gsl_multifit_nlinear_test(DBL_EPSILON, 0, 0, &reason, o->fit) == GSL_CONTINUE)
        code = GSL_SUCCESS;
    const gsl_vector *r = o->fit->f;
    tw_copy(o->e.run->n, o->fit->x->data, next->x);
    tw_copy(o->e.run->n, o->fit->g->data, next->g);
    next->f = tw_dot(r->size, r->data, r->data) / 2;
    next->has_value = next->has_gradient = true; /* the residuals and Jacobian were counted */
    return code;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    gsl *o = state;
    suspend_handler(true);
    int code = run->steps == 0 ? begin(o, at) : GSL_SUCCESS;
    if (code == GSL_SUCCESS)
        code = o->fit ? fit(o, next) : minimize(o, at, next);
    suspend_handler(false);
    TW_TRY(o->e.status);
    if (code == GSL_SUCCESS || code == GSL_ENOPROG)
        return code == GSL_SUCCESS ? TW_OK : TW_STALLED;
    return tw_fail(run->scope, "GSL failed: %s", gsl_strerror(code));
}

TW_OPTIMIZER(gsl,
             .doc = "The GNU Scientific Library's minimizers and nonlinear least squares, as "
                    "baselines under the same counters and verdict.",
             .needs = TW_ALL_ROWS, .options = options, .fits = fits, .init = init, .step = step);
