#include "kit/curvature/estimator.h"

#include <talweg/kit/dense.h>
#include <talweg/vector.h>

/* B and its inverse each have a product and a matrix. Either of those gives the other, and each
 * side's matrix comes from the other's by inversion. */
enum { DIRECT, INVERSE };

typedef struct side {
    tw_status (*product)(void *, tw_run *, const tw_point *, const double *, double *);
    tw_status (*matrix)(void *, tw_run *, const tw_point *, double *);
    unsigned product_use, matrix_use;
} side;

typedef struct estimator {
    tw_estimator public;
    tw_run *run;
    void *state;
    const tw_point *at;
    double *kept[2]; /* [n x n] each side's matrix, for products */
    bool current[2]; /* it is that of this point */
    double *unit, *column;
    int *pivots;
} estimator;

static side side_of(const tw_hessian_plugin *plugin, int which)
{
    return which == DIRECT ? (side){plugin->product, plugin->matrix, TW_USE_PRODUCT, TW_USE_MATRIX}
                           : (side){plugin->solve, plugin->inverse, TW_USE_SOLVE, TW_USE_INVERSE};
}

/* The plugin's own functions that `uses` lead to, and the matrices that are held on the way. */
static unsigned own_uses(const tw_hessian_plugin *plugin, unsigned uses, int *matrices)
{
    unsigned own = uses & TW_USE_DIAGONAL && plugin->diagonal ? TW_USE_DIAGONAL : 0;
    if (uses & TW_USE_DIAGONAL && !plugin->diagonal)
        uses |= TW_USE_PRODUCT;
    *matrices = 0;
    for (int which = DIRECT; which <= INVERSE; which++) {
        const side s = side_of(plugin, which);
        const side source = s.matrix || s.product ? s : side_of(plugin, !which);
        const bool kept = uses & s.product_use && !s.product;
        own |= s.product ? uses & s.product_use : 0;
        if (kept || uses & s.matrix_use)
            own |= source.matrix ? source.matrix_use : source.product_use;
        *matrices += kept + ((uses & s.matrix_use) != 0);
    }
    return own;
}

tw_status tw_forms_fit(const tw_instance *i, const tw_problem *problem, unsigned uses)
{
    int matrices;
    own_uses(i->plugin, uses, &matrices);
    char what[160];
    snprintf(what, sizeof what, "the %zu x %zu matrix of `%s`", problem->n, problem->n, i->name);
    return tw_room(i->scope, 8.0 * matrices * (double)problem->n * (double)problem->n, what,
                   "newton-cg, trust-region and spectrum need only products, and `diagonal` and "
                   "`kronecker` are small");
}

tw_status tw_forms_open(tw_run *r, const tw_instance *i, unsigned uses, tw_estimator **opened)
{
    int matrices;
    const tw_hessian_plugin *plugin = i->plugin;
    estimator *e = TW_NEW(i->scope, estimator, 1);
    TW_TRY(tw_allocated(i->scope));
    *e = (estimator){.public = {i->scope, i->name, i->label, plugin}, .run = r, .state = i->state};
    e->unit = tw_vector(r); /* in the run's scope, as the estimator's own size is reported */
    e->column = tw_vector(r);
    e->pivots = TW_NEW(r->scope, int, r->n);
    TW_TRY(tw_allocated(r->scope));
    *opened = &e->public;
    return plugin->init ? plugin->init(e->state, i->scope, r, own_uses(plugin, uses, &matrices))
                        : TW_OK;
}

tw_status tw_forms_update(tw_estimator *public, const tw_point *at)
{
    estimator *e = (estimator *)public;
    e->at = at;
    e->current[DIRECT] = e->current[INVERSE] = false;
    return public->plugin->update ? public->plugin->update(e->state, e->run, at) : TW_OK;
}

static tw_status product(estimator *e, int which, const double *v, double *out);

static tw_status column(estimator *e, int which, size_t j, double *out)
{
    e->unit[j] = 1;
    const tw_status status = product(e, which, e->unit, out);
    e->unit[j] = 0;
    return status;
}

static tw_status matrix(estimator *e, int which, double *out)
{
    const side s = side_of(e->public.plugin, which);
    const size_t n = e->run->n;
    if (s.matrix)
        return s.matrix(e->state, e->run, e->at, out);
    if (!s.product) {
        TW_TRY(matrix(e, !which, out));
        return tw_symmetric_invert(n, out, e->pivots);
    }
    for (size_t j = 0; j < n; j++)
        TW_TRY(column(e, which, j, out + j * n));
    tw_symmetrize(n, out);
    return TW_OK;
}

static tw_status product(estimator *e, int which, const double *v, double *out)
{
    const side s = side_of(e->public.plugin, which);
    const size_t n = e->run->n;
    if (s.product)
        return s.product(e->state, e->run, e->at, v, out);
    if (!e->kept[which])
        e->kept[which] = tw_doubles(e->public.scope, n * n);
    if (!e->current[which])
        TW_TRY(e->kept[which] ? matrix(e, which, e->kept[which]) : TW_NO_MEMORY);
    e->current[which] = true;
    for (size_t j = 0; j < n; j++)
        out[j] = tw_dot(n, e->kept[which] + j * n, v);
    return TW_OK;
}

static tw_status diagonal(estimator *e, double *out)
{
    const size_t n = e->run->n;
    if (e->public.plugin->diagonal)
        return e->public.plugin->diagonal(e->state, e->run, e->at, out);
    for (size_t j = 0; j < n; j++) {
        if (!e->current[DIRECT])
            TW_TRY(column(e, DIRECT, j, e->column));
        out[j] = e->current[DIRECT] ? e->kept[DIRECT][j + j * n] : e->column[j];
    }
    return TW_OK;
}

tw_status tw_forms_apply(tw_estimator *public, unsigned use, const double *v, double *out)
{
    estimator *e = (estimator *)public;
    if (!e->at)
        return tw_fail(public->scope, "`%s` was used before tw_estimator_update", public->name);
    if (use == TW_USE_DIAGONAL)
        return diagonal(e, out);
    const int which = use == TW_USE_SOLVE || use == TW_USE_INVERSE ? INVERSE : DIRECT;
    return use & (TW_USE_PRODUCT | TW_USE_SOLVE) ? product(e, which, v, out)
                                                 : matrix(e, which, out);
}
