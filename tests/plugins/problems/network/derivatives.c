/* Values against a plain evaluation, and gradients and products against its differences. */
#include "sample.h"

/* Steps far below double precision's reach rarely cross a kink. */
static void check_at(const sample *s, tw_random *random, tw_batch batch)
{
    const tw_problem *p = s->run->problem;
    const tw_point at = {.x = s->x, .batch = batch};
    const double *u = normals(random, s->n, 1 / sqrt(s->n)),
                 *v = normals(random, s->n, 1 / sqrt(s->n));
    const double h = 3e-6, tolerance = !s->single ? 1e-6 : s->loss == CLIPPED ? 1e-3 : 3e-5;
    long double f[2][2];
    for (int i = 0; i < 4; i++)
        f[i / 2][i % 2] = plain_value(s, moved(s, i / 2 ? h : -h, u, i % 2 ? h : -h, v), batch);
    const double slope = (f[1][1] + f[1][0] - f[0][1] - f[0][0]) / (4 * h);
    const double bend = (f[1][1] - f[1][0] - f[0][1] + f[0][0]) / (4 * h * h);

    double alone = 0, value = 0, *g = normals(random, s->n, 1), *hv = normals(random, s->n, 1);
    assert_ok(p->value(p->self, &at, &alone));
    assert_ok(p->gradient(p->self, &at, &value, g));
    ck_assert_double_eq(alone, value);
    assert_near(value, plain_value(s, moved(s, 0, u, 0, v), batch), s->single ? 1e-5 : 1e-13, 0);
    assert_near(tw_dot(s->n, u, g), slope, tolerance, tw_largest(s->n, g));
    /* The second product uses what the first kept. Rounding in f limits the differences. */
    for (int turn = 0; turn < 2; turn++) {
        assert_ok(p->product(p->self, &at, turn ? u : v, hv));
        assert_near(tw_dot(s->n, turn ? v : u, hv), bend, tolerance,
                    tw_largest(s->n, hv) + value / 10);
    }
}

/* On all rows and on batches, with the threads that the problem was made for and with fewer. */
static void check(sample *s, tw_random *random, int threads)
{
    omp_set_num_threads(threads);
    sample_open(s, random);
    check_at(s, random, (tw_batch){0});
    s->x[0] += 1e-3;
    check_at(s, random, (tw_batch){0});
    tw_batch batch = batch_draw(random, s->rows);
    check_at(s, random, batch);
    omp_set_num_threads(1);
    check_at(s, random, batch);
    *(size_t *)batch.rows = (*batch.rows + 1) % s->rows;
    check_at(s, random, batch);
}

TEST_EACH(every_layer_and_loss_matches_differences, LAYER_KINDS *LOSS_KINDS)
{
    tw_random *random = test_random(_i);
    for (int k = 0; k < 4; k++) {
        sample s =
            sample_draw(random, _i % LAYER_KINDS, _i / LAYER_KINDS, (k + _i) % STORAGE_KINDS);
        s.single = k / 2 != _i / LAYER_KINDS % 2;
        check(&s, random, 1 + k % 2);
    }
}

/* Large enough to be split among threads, and an odd count of them now and then. */
TEST_EACH(threads_share_the_rows, 2 * STORAGE_KINDS)
{
    tw_random *random = test_random(100 + _i);
    sample s = {.rows = between(random, 550, 600),
                .inputs = 11,
                .depth = 5,
                .layers = {DENSE, RELU, DENSE, DENSE, TANH},
                .units = {19, 0, 17, 1 + 2 * (_i % 3 > 0)},
                .loss = _i % 3 ? SOFTMAX : LOGISTIC,
                .storage = _i / 2,
                .single = _i % 2,
                .l2 = 0.01};
    check(&s, random, 2 + (_i % 3 == 1));
}

TEST_EACH(threads_share_a_wide_first_layer, 4)
{
    tw_random *random = test_random(200 + _i);
    sample s = {.rows = 21,
                .inputs = 451,
                .depth = 3,
                .layers = {DENSE, TANH, DENSE},
                .units = {37, 0, 3},
                .loss = SOFTMAX,
                .storage = _i / 2,
                .single = _i % 2,
                .l2 = 0.01};
    check(&s, random, 2 + (_i == 3));
}

/* Built as a user builds them, these have no float32 functions; one `dense` is not affine. */
TEST(a_users_layers_and_losses_work_in_both_precisions)
{
    const shell_result built = shell(
        "mkdir layers losses && S='%s' && "
        "sed 's/affine = true/affine = false/' \"$S/plugins/layers/dense.c\" > layers/dense.c && "
        "cp \"$S/plugins/layers/tanh.c\" layers && cp \"$S/plugins/losses/softmax.c\" losses && "
        "for c in */*.c; do cc -shared -fPIC -I\"$S/include\" $c -o ${c%%.c}.so -lm || exit; done",
        SOURCE_FOLDER);
    ck_assert_msg(built.status == 0, "%s", built.err);
    tw_random *random = test_random(300);
    for (int k = 0; k < 4; k++) {
        sample s = sample_draw(random, TANH, SOFTMAX, k);
        s.folder = ".";
        s.single = k > 0;
        check(&s, random, 2);
        const tw_problem *p = s.run->problem;
        double metrics[TW_MAX_METRICS];
        assert_ok(p->metrics(p->self, s.x, metrics));
        s.l2 = 0;
        assert_near(metrics[0], plain_value(&s, moved(&s, 0, s.x, 0, s.x), (tw_batch){0}), 1e-5, 0);

        /* Without structure, the outer product's forms come from rows and products. */
        const tw_curvature *outer = tw_extension(p, TW_CURVATURE);
        double *h = tw_doubles(test_scope(), s.n * s.n), *d = tw_doubles(test_scope(), s.n);
        assert_ok(outer->matrix(p->self, &(tw_point){.x = s.x}, h));
        assert_ok(outer->diagonal(p->self, &(tw_point){.x = s.x}, d));
        for (size_t i = 0; i < s.n; i++)
            assert_near(d[i], h[i * (s.n + 1)], 1e-5, tw_largest(s.n, d));
    }
}
