/* Inner products in M come from recurrences, so M itself is never applied. */
#include <talweg/kit/krylov.h>

tw_status tw_cg_init(tw_cg *cg, tw_scope *scope, size_t n)
{
    *cg = (tw_cg){.n = n, .radius = INFINITY, .most_products = n};
    cg->r = tw_doubles(scope, n);
    cg->z = tw_doubles(scope, n);
    cg->p = tw_doubles(scope, n);
    cg->ap = tw_doubles(scope, n);
    return tw_allocated(scope);
}

/* z = M^-1 r, which may be `known`, and r'z. */
static tw_status precondition(tw_cg *cg, const double *known, double *z)
{
    if (known || !cg->precondition)
        tw_copy(cg->n, known ? known : cg->r, z);
    else
        TW_TRY(cg->precondition(cg->self, cg->r, z));
    cg->rz = tw_dot(cg->n, cg->r, z);
    return cg->rz >= 0 && isfinite(cg->rz) ? TW_OK : TW_UNDEFINED;
}

/* The positive root of |x + alpha p| = radius, in a form that neither cancels nor overflows. */
static double step_to_boundary(const tw_cg *cg)
{
    const double radius = cg->radius, length = sqrt(cg->pmp), along = cg->xmp / length / radius;
    const double gap = fmax(0, 1 - cg->xmx / radius / radius);
    return gap / (along + sqrt(along * along + gap)) * radius / length;
}

void tw_cg_advance(tw_cg *cg, double alpha)
{
    tw_axpy(cg->n, alpha, cg->p, cg->x);
    cg->decrease += alpha * (cg->rz - alpha * cg->pap / 2);
    cg->xmx += alpha * (2 * cg->xmp + alpha * cg->pmp);
    cg->xmp += alpha * cg->pmp;
    cg->steps++;
}

static tw_status finish(tw_cg *cg, tw_cg_end end)
{
    cg->end = end;
    return TW_OK;
}

tw_status tw_cg_solve(tw_cg *cg, const double *b, const double *solved_b, double *x)
{
    const size_t n = cg->n;
    cg->x = x;
    cg->steps = 0;
    cg->xmx = cg->xmp = cg->largest_curvature = cg->decrease = 0;
    tw_copy(n, b, cg->r);
    tw_fill(n, 0, x);
    TW_TRY(precondition(cg, solved_b, cg->p));
    cg->pmp = cg->rz;
    for (const double goal = cg->tolerance * cg->tolerance * cg->rz; cg->rz > goal;) {
        if (cg->steps == cg->most_products)
            return finish(cg, TW_CG_LIMIT);
        TW_TRY(cg->product(cg->self, cg->p, cg->ap));
        cg->pap = tw_dot(n, cg->p, cg->ap);
        cg->largest_curvature = fmax(cg->largest_curvature, fabs(cg->pap) / cg->pmp);
        const double before = cg->rz, minimizer = before / cg->pap;
        const double boundary = isinf(cg->radius) ? INFINITY : step_to_boundary(cg);
        const bool inside = minimizer > 0 && minimizer < boundary;
        const double alpha = inside ? minimizer : boundary;
        if (isinf(alpha))
            return finish(cg, TW_CG_CURVATURE);
        if (cg->stop && cg->stop(cg->self, cg, alpha))
            return finish(cg, TW_CG_STOPPED);
        tw_cg_advance(cg, alpha);
        if (!inside)
            return finish(cg, TW_CG_BOUNDARY);
        tw_axpy(n, -alpha, cg->ap, cg->r);
        TW_TRY(precondition(cg, NULL, cg->z));
        const double beta = cg->rz / before;
        tw_along(n, cg->z, beta, cg->p, cg->p);
        cg->xmp *= beta;
        cg->pmp = cg->rz + beta * beta * cg->pmp;
    }
    return finish(cg, TW_CG_CONVERGED);
}
