/* Step lengths: the filter search with second-order corrections, and the way off a saddle. */
#include "kkt.h"

/* The share of each gap and multiplier that a step must leave. */
static double share_kept(const kkt *k)
{
    const double error =
        greater(k->errors.dual, greater(k->errors.primal, k->errors.complementarity));
    return greater(1e-8, lesser(0.01, error));
}

/* Of the barrier function, in units. */
static double slope_along(const kkt *k, const direction *d)
{
    const program *p = &k->p;
    double slope = k->phase == RESTORING ? tw_dot(p->n + p->m, k->gradient, d->w)
                                         : tw_dot(p->n, k->here.point->g, d->w);
    for (const bound *b = k->bounds; b < k->bounds + k->bound_count; b++)
        slope -= k->mu * gap_step(b, d) / b->gap;
    return slope / k->system.unit;
}

static void prepare(kkt *k, filter *f)
{
    const program *p = &k->p;
    f->current = kkt_standing(k, NULL, 0);
    f->slope = slope_along(k, &k->step);
    f->price = program_price(p, k->here.point->y) + program_price(p, k->step.y);
    f->noise.theta = 4 * program_violation_noise(p, k->here.point);
    f->noise.phi = k->phase == RESTORING ? f->noise.theta * k->errors.primal
                                         : 4 * program_value_noise(p, k->here.point) / p->f_unit;
    f->noise.phi += 0x1p-50 * fabs(f->current.phi);
}

/* Sets `s` to the trial's standing, and moves there if it passes; TW_UNDEFINED if not. */
static tw_status attempt(kkt *k, filter *f, const direction *d, double alpha, double judged_as,
                         bool likely, standing *s)
{
    *s = (standing){INFINITY, INFINITY};
    TW_TRY(kkt_try(k, d, alpha, likely));
    *s = kkt_standing(k, d, alpha);
    const bool passes =
        k->phase == RESTORING
            ? s->phi <= f->current.phi + 1e-4 * judged_as * lesser(f->slope, 0) + f->noise.phi
            : filter_accept(f, *s, judged_as);
    return passes ? kkt_accept(k, d, alpha, kkt_dual_reach(k, d, share_kept(k))) : TW_UNDEFINED;
}

/* Solves again for the violation that the constraints' curvature caused at the trial. */
static tw_status correct(kkt *k, filter *f, double alpha, double theta)
{
    const size_t m = k->p.m;
    double length = alpha;
    tw_copy(m, k->residual, k->correction);
    for (int round = 0; round < 4; round++) {
        for (size_t i = 0; i < m; i++)
            k->correction[i] = length * k->correction[i] + k->trial.point->c[i] - k->trial.s[i];
        TW_TRY(kkt_solve_barrier(k, k->correction, true, &k->corrected));
        length = kkt_primal_reach(k, &k->corrected, share_kept(k));
        standing s;
        const tw_status status = attempt(k, f, &k->corrected, length, alpha, false, &s);
        if (status != TW_UNDEFINED || !(s.theta < 0.99 * theta))
            return status;
        theta = s.theta;
    }
    return TW_UNDEFINED;
}

/* Steps that are cut short call for a shorter direction, as in a trust region. */
static void adapt_damping(kkt *k, double share)
{
    if (share < 0.1)
        k->damping = greater(4 * k->system.delta, 1e-4 * k->errors.dual);
    else if (share == 1)
        k->damping = k->damping > 1e-6 * k->errors.dual ? k->damping / 10 : 0;
}

static tw_status search(kkt *k)
{
    const program *p = &k->p;
    filter armijo, *f = k->phase == RESTORING ? &armijo : &k->filter;
    prepare(k, f);
    const double length = program_step_length(p, k->step.w, NULL);
    const double reach = kkt_primal_reach(k, &k->step, share_kept(k));
    const double first = lesser(reach, program_trusted_share(p, k->here.point->x, k->step.w, 100));
    const double relative = program_step_length(p, k->step.w, k->here.point->x);
    standing s;
    tw_status status = attempt(k, f, &k->step, first, first, true, &s);
    if (status == TW_UNDEFINED && k->predicted) {
        k->predicted = false;
        kkt_set_mu(k, k->mu);
        TW_TRY(kkt_solve_barrier(k, k->residual, true, &k->step));
        return search(k);
    }
    if (status == TW_UNDEFINED && k->phase != RESTORING && p->hessians[1].pattern.count &&
        first == reach && isfinite(s.theta) && s.theta >= f->current.theta)
        status = correct(k, f, first, s.theta);

    const double least = k->phase == RESTORING ? 1e-20 : filter_least_step(f);
    double alpha = first;
    while (status == TW_UNDEFINED) {
        alpha *= alpha > first / 5 ? 0.5 : 0.25;
        if (alpha * greater(1, length) < least || alpha * relative < 1e-17)
            return TW_STALLED;
        status = attempt(k, f, &k->step, alpha, alpha, false, &s);
    }
    adapt_damping(k, alpha / first);
    k->idle = alpha * relative < 1e-14 ? k->idle + 1 : 0;
    k->creeping = k->phase != RESTORING && alpha * length < 1e-2 ? k->creeping + 1 : 0;
    k->jammed = alpha < 1e-2 && s.theta > 0.9 * f->current.theta ? k->jammed + 1 : 0;
    return status;
}

/* Inverse iteration with the regularized matrix finds the direction along the constraints whose
 * curvature is least. Returns that curvature, for a step of unit length. */
static tw_status find_bend(kkt *k, const direction *d, double *curvature)
{
    const program *p = &k->p;
    const newton_system *s = &k->system;
    const size_t size = p->n + p->m;
    for (size_t j = 0; j < size; j++)
        d->w[j] = p->unit[j] * tw_normal(p->run->random);
    *curvature = 0;
    for (int round = 0; round < 30 && *curvature > -0.01 * s->delta; round++) {
        for (size_t j = 0; j < size; j++)
            s->q[j] = program_fixed(p, j) ? 0 : -s->unit * d->w[j] / p->unit[j] / p->unit[j];
        TW_TRY(kkt_solve(k, NULL, false, d));
        double squares = 0;
        for (size_t j = 0; j < size; j++)
            squares += d->w[j] ? d->w[j] / p->unit[j] * d->w[j] / p->unit[j] : 0;
        if (!(squares > 0))
            return TW_STALLED;
        /* The equations give d'(H + Sigma) d without a product. */
        *curvature = -tw_dot(size, s->q, d->w) / s->unit / squares - s->delta;
        tw_scale(size, 1 / sqrt(squares), d->w, d->w);
    }
    tw_fill(p->m, 0, d->y);
    return *curvature < -1e-6 * s->delta ? TW_OK : TW_STALLED;
}

static double lagrangian(const kkt *k, const direction *d, double alpha)
{
    const iterate *it = d ? &k->trial : &k->here;
    double sum = 0;
    for (size_t i = 0; k->phase != RESTORING && i < k->p.m; i++)
        sum += k->here.point->y[i] * (it->point->c[i] - it->s[i]);
    return kkt_standing(k, d, alpha).phi + sum / k->system.unit;
}

/* Along a curved constraint it is the Lagrangian that falls, not f, so that is the test. */
static tw_status leave_saddle(kkt *k)
{
    const direction *d = &k->corrected;
    double curvature;
    TW_TRY(find_bend(k, d, &curvature));
    if (slope_along(k, d) > 0)
        tw_scale(k->p.n + k->p.m, -1, d->w, d->w);
    filter here;
    prepare(k, &here);
    const double before = lagrangian(k, NULL, 0);
    double alpha = 0.5 * kkt_primal_reach(k, d, 0.01);
    for (int cut = 0; cut < 12; cut++) {
        const double expected = 0.1 * alpha * alpha * curvature;
        if (-expected < here.noise.phi)
            break;
        tw_status status = kkt_try(k, d, alpha, false);
        if (status == TW_OK && lagrangian(k, d, alpha) < before + expected) {
            if (k->phase != RESTORING)
                k->filter.count = 0;
            k->idle = 0;
            status = kkt_accept(k, d, alpha, 0);
            if (status == TW_OK)
                return TW_OK;
        }
        if (status != TW_OK && status != TW_UNDEFINED)
            return status;
        alpha /= 4;
    }
    return TW_STALLED;
}

/* A delta that only just suffices leaves the matrix nearly singular, and the step wild. */
static tw_status tame_step(kkt *k)
{
    const double damping = k->damping, *x = k->here.point->x;
    for (int round = 0; round < 3 && program_trusted_share(&k->p, x, k->step.w, 1) < 1; round++) {
        k->damping = 4 * k->system.delta;
        TW_TRY(kkt_factor_barrier(k));
        TW_TRY(kkt_solve_barrier(k, k->phase == RESTORING ? NULL : k->residual, true, &k->step));
    }
    k->damping = damping;
    return TW_OK;
}

tw_status kkt_move(kkt *k)
{
    TW_TRY(kkt_choose_step(k));
    if (k->system.delta <= k->damping)
        return search(k);
    TW_TRY(tame_step(k));
    if (program_step_length(&k->p, k->step.w, NULL) < 1e-4) {
        const tw_status status = leave_saddle(k);
        if (status != TW_STALLED)
            return status;
    }
    return search(k);
}
