/* The trials of a loss, on tiles of several sizes. */
#include "cli/check/comparison.h"
#include "cli/check/tiles.h"
#include "run/random.h"

typedef struct fixture {
    tw_scope *scope;
    const precision *precision;
    const tw_loss_plugin *plugin;
    loss_call at; /* evaluated where derivatives are wanted */
    size_t count; /* of z */
} fixture;

/* On the fixture's tile; `c` gives z and the arrays to fill. */
static tw_status call(const fixture *b, loss_call c)
{
    c.loss = b->at.loss;
    c.rows = b->at.rows;
    c.outputs = b->at.outputs;
    c.targets = b->at.targets;
    b->precision->loss(&c);
    return TW_OK;
}

static tw_status losses_of(void *self, const double *z, double *values)
{
    return call(self, (loss_call){.z = z, .values = values});
}

static tw_status gradient_of(void *self, const double *z, double *gradient)
{
    return call(self, (loss_call){.z = z, .gradient = gradient});
}

static tw_status along_product(void *self, const double *v, double *out)
{
    const fixture *b = self;
    return call(b, (loss_call){.z = b->at.z, .v = v, .product = out});
}

/* F F' v, in each row. */
static tw_status along_factors(void *self, const double *v, double *out)
{
    const fixture *b = self;
    double *factor = tw_doubles(b->scope, b->count);
    TW_TRY(tw_allocated(b->scope));
    tw_fill(b->count, 0, out);
    for (size_t column = 0; column < b->at.outputs; column++) {
        call(b, (loss_call){.z = b->at.z, .column = column, .factor = factor});
        for (size_t k = 0; k < b->count; k++)
            for (size_t j = k % b->at.rows; j < b->count; j += b->at.rows)
                out[k] += factor[k] * factor[j] * v[j];
    }
    tw_release(b->scope, factor);
    return TW_OK;
}

static const char *place(const fixture *b, const char *array, size_t i, size_t j)
{
    const size_t target = b->plugin->target == TW_TARGET_NUMBERS ? j : j % b->at.rows;
    return tw_format(b->scope, "%s[%zu], where z[%zu] = %.7g and the target is %.7g", array, i, j,
                     b->at.z[j], b->at.targets[target]);
}

static const char *gradient_entry(void *self, size_t i, size_t j)
{
    (void)i;
    return place(self, "gradient", j, j);
}

static const char *curvature_entry(void *self, size_t i, size_t j)
{
    if (i != j)
        return tw_format(((fixture *)self)->scope,
                         "gradient[%zu]'s change with z[%zu], which `separable` rules out", i, j);
    return place(self, "curvature", i, j);
}

static const char *matrix_entry(void *self, size_t i, size_t j)
{
    const fixture *b = self;
    const size_t rows = b->at.rows;
    return tw_format(b->scope, "S's entry (%zu, %zu), in row %zu", i / rows, j / rows, i % rows);
}

static tw_status check_derivatives(fixture *b)
{
    const tw_loss_functions_f64 *has = b->plugin->f64;
    comparison c = {"evaluate",
                    "loss",
                    b,
                    b->count,
                    b->at.rows,
                    b->at.z,
                    .epsilon = b->precision->epsilon,
                    .values = losses_of,
                    .partials = b->at.gradient,
                    .entry = gradient_entry};
    TW_TRY(comparison_check(b->scope, &c));
    c.function = "gradient";
    c.count = b->count;
    c.values = gradient_of;
    c.partials = b->plugin->separable ? b->at.curvature : NULL;
    c.entry = curvature_entry;
    if (b->plugin->separable)
        return comparison_check(b->scope, &c);
    c.derivative = "product";
    c.along = along_product;
    c.entry = matrix_entry;
    if (has->product)
        TW_TRY(comparison_check(b->scope, &c));
    c.derivative = "factor";
    c.along = along_factors;
    return has->factor ? comparison_check(b->scope, &c) : TW_OK;
}

static tw_status check_values(const fixture *b, double *scratch)
{
    const loss_call *at = &b->at;
    const double tolerance = sqrt(b->precision->epsilon);
    call(&(fixture){.precision = &precision_f64, .at = *at},
         (loss_call){.z = at->z, .values = scratch});
    const size_t r = first_difference(at->rows, scratch, at->values, tolerance);
    if (r < at->rows && !isfinite(at->values[r]))
        return tw_fail(b->scope, "`evaluate` leaves loss[%zu] unwritten or not finite", r);
    if (r < at->rows)
        return tw_fail(b->scope, "`evaluate` gives loss[%zu] = %.7g, but %.7g on a call in float64",
                       r, at->values[r], scratch[r]);
    for (size_t k = 0; k < b->count; k++) {
        const double residual = b->plugin->gaussian ? at->z[k] - at->targets[k] : at->gradient[k];
        if (fabs(at->gradient[k] - residual) > tolerance * (1 + fabs(residual)))
            return tw_fail(b->scope,
                           "it claims to be gaussian, but gradient[%zu] is not z - target", k);
        if (b->plugin->convex && b->plugin->separable && at->curvature[k] < -tolerance)
            return tw_fail(b->scope, "it claims to be convex, but curvature[%zu] is %.7g", k,
                           at->curvature[k]);
        const double p = at->predicted ? at->predicted[k] : 0;
        if (b->plugin->target == TW_TARGET_NUMBERS ? !isfinite(p) : !(p >= 0 && p <= 1))
            return tw_fail(b->scope, "`predict` gives out[%zu] = %.7g", k, p);
    }
    return TW_OK;
}

static tw_status check_tile(subject *s, const precision *p, size_t outputs, size_t rows,
                            double spread)
{
    tw_scope *scope = s->scope;
    const tw_loss_plugin *plugin = s->instance.public.plugin;
    outputs =
        plugin->target == TW_TARGET_TWO_CLASSES ? 1 : outputs + (plugin->target == TW_TARGET_CLASS);
    const size_t count = outputs * rows, classes = outputs > 1 ? outputs : 2;
    tw_random *random = stream_new(scope, rows, STREAM_START, 0, NULL);
    double *targets = draw_normals(scope, random, count, 1), *scratch = tw_doubles(scope, rows);
    fixture b = {scope, p, plugin, .count = count,
                 .at = {&s->instance.public, rows, outputs,
                        .z = draw_normals(scope, random, count, spread), .targets = targets,
                        .values = tw_doubles(scope, rows), .gradient = tw_doubles(scope, count),
                        .curvature = tw_doubles(scope, count),
                        .predicted = plugin->f64->predict ? tw_doubles(scope, count) : NULL}};
    TW_TRY(targets && scratch ? tw_allocated(scope) : TW_NO_MEMORY);
    for (size_t k = 0; k < count; k++) /* numbers are positive, for losses of counts or times */
        targets[k] = plugin->target == TW_TARGET_NUMBERS ? fabs(targets[k])
                                                         : (double)stream_below(random, classes);
    p->loss(&b.at);
    TW_TRY(check_values(&b, scratch));
    return check_derivatives(&b);
}

static tw_status try_tiles(subject *s)
{
    const precision *p = s->data;
    const tw_loss_plugin *plugin = s->instance.public.plugin;
    if (p == &precision_f32 && !plugin->f32)
        return tw_unfit(s->scope, "it has no float32 functions, so networks convert for it");
    TW_TRY(check_tile(s, p, 2, 5, 1));
    TW_TRY(check_tile(s, p, 1, 1, 1));
    TW_TRY(check_tile(s, p, 3, 19, 3));
    const tw_loss_functions_f64 *f = plugin->f64;
    trial_remark("these agree with differences: gradient%s%s%s",
                 plugin->separable ? ", curvature" : "",
                 !plugin->separable && f->product ? ", product" : "",
                 !plugin->separable && f->factor ? ", factor" : "");
    return TW_OK;
}

const trial loss_suite[] = {
    {"float64", try_tiles, &precision_f64}, {"float32", try_tiles, &precision_f32}, {0}};
