/* Error bars on a model's outputs, taken as linear in its parameters: Bishop (5.173). */
#include "posterior.h"

enum { TILE = 256 }; /* outputs whose gradients are in memory at once */

typedef struct {
    const posterior *gaussian;
    const tw_predictions *model;
    tw_run *run;
    const double *x;
    size_t tile;              /* rows */
    double *gradients, *work; /* [tile x outputs x n] */
    bool centred;
} predictor;

/* Subtracts from each of `count` vectors of `width` entries their mean. */
static void centre(double *vectors, size_t count, size_t width)
{
    for (size_t i = 0; i < width; i++) {
        double mean = 0;
        for (size_t k = 0; k < count; k++)
            mean += vectors[k * width + i] / count;
        for (size_t k = 0; k < count; k++)
            vectors[k * width + i] -= mean;
    }
}

static void summarize(const double *deviations, size_t count, const char *rows, tw_record *part,
                      tw_record *record)
{
    size_t known = 0;
    double sum = 0, largest = 0;
    for (size_t k = 0; k < count; k++)
        if (!isnan(deviations[k])) {
            known++;
            sum += deviations[k];
            largest = fmax(largest, deviations[k]);
        }
    tw_record_number(part, "mean_error", known ? sum / known : NAN);
    tw_record_number(part, "undetermined", count - known);
    if (known)
        tw_record_say(record,
                      "outputs on the %s rows: standard error %.3g on average, %.3g at most", rows,
                      sum / known, largest);
    if (known < count)
        tw_record_say(record, "%zu of %zu outputs on the %s rows have no error bar.", count - known,
                      count, rows);
}

static tw_status predict_part(predictor *p, bool test, tw_record *record)
{
    const size_t rows = test ? p->model->test_rows : p->model->train_rows;
    const size_t outputs = p->model->outputs, n = p->run->n;
    tw_scope *scope = p->run->scope;
    double *z = tw_doubles(scope, rows * outputs), *deviations = tw_doubles(scope, rows * outputs);
    TW_TRY(tw_allocated(scope));
    TW_TRY(tw_charge(p->run, TW_GRADIENTS, outputs, outputs));
    for (size_t first = 0; first < rows; first += p->tile) {
        const size_t count = tw_smaller(rows - first, p->tile);
        TW_TRY(tw_charge(p->run, TW_GRADIENTS, 0, 0));
        TW_TRY(p->model->predict(p->run->problem->self, p->x, test, first, count,
                                 z + first * outputs, p->gradients));
        for (size_t row = 0; p->centred && row < count; row++) {
            centre(z + (first + row) * outputs, outputs, 1);
            centre(p->gradients + row * outputs * n, outputs, n);
        }
        posterior_deviations(p->gaussian, p->gradients, count * outputs,
                             deviations + first * outputs, p->work);
    }
    tw_record *part = tw_record_group(record, test ? "test" : "train");
    summarize(deviations, rows * outputs, test ? "test" : "training", part, record);
    if (test || !p->model->test_rows)
        posterior_draw(tw_record_chart(record, "Predictions, with two standard errors",
                                       test ? "test row" : "row", "first output"),
                       "prediction", z, deviations, rows, outputs);
    TW_TRY(tw_record_array(part, "outputs", test ? "test-outputs.npy" : "train-outputs.npy", z,
                           rows, outputs));
    return tw_record_array(part, "errors", test ? "test-errors.npy" : "train-errors.npy",
                           deviations, rows, outputs);
}

/* Softmax ignores a shift of all its logits, and the biases have no penalty, so only their
 * differences have error bars. That shows as the outputs' sum having no error bar. */
static tw_status choose_centring(predictor *p)
{
    const size_t outputs = p->model->outputs, n = p->run->n;
    double deviation;
    if (p->model->gaussian || outputs < 2)
        return TW_OK;
    TW_TRY(p->model->predict(p->run->problem->self, p->x, false, 0, 1, p->work, p->gradients));
    for (size_t k = 1; k < outputs; k++)
        tw_axpy(n, 1, p->gradients + k * n, p->gradients);
    posterior_deviations(p->gaussian, p->gradients, 1, &deviation, p->work);
    p->centred = isnan(deviation);
    return TW_OK;
}

tw_status posterior_predict(const posterior *gaussian, tw_run *run, const double *x,
                            const tw_predictions *model, tw_record *record)
{
    const size_t tile = 1 + TILE / model->outputs, size = tile * model->outputs * run->n;
    predictor p = {.gaussian = gaussian,
                   .model = model,
                   .run = run,
                   .x = x,
                   .tile = tile,
                   .gradients = tw_doubles(run->scope, size),
                   .work = tw_doubles(run->scope, size)};
    TW_TRY(tw_allocated(run->scope));
    TW_TRY(choose_centring(&p));
    tw_record_flag(record, "centred", p.centred);
    if (p.centred)
        tw_record_say(record, "Only differences of logits are determined, so each row's outputs "
                              "are given less their mean.");
    TW_TRY(predict_part(&p, false, record));
    return model->test_rows ? predict_part(&p, true, record) : TW_OK;
}
