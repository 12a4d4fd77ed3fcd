#include "support/harness.h"

typedef struct {
    tw_archive archive;
    bool restoring;
    size_t used;
    char bytes[256];
} memory;

static void transfer(tw_archive *archive, void *bytes, size_t size)
{
    memory *m = (memory *)archive;
    ck_assert_uint_le(m->used + size, sizeof m->bytes);
    memcpy(m->restoring ? bytes : m->bytes + m->used, m->restoring ? m->bytes + m->used : bytes,
           size);
    m->used += size;
}

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    (void)self;
    *f = cosh(at->x[0] - 1) + 9 * cosh(at->x[1] + 2);
    g[0] = sinh(at->x[0] - 1);
    g[1] = 9 * sinh(at->x[1] + 2);
    return TW_OK;
}

/* Of three instances, the first takes three steps and is restored into the second. */
TEST_EACH(a_restored_optimizer_takes_the_same_step_and_a_new_one_does_not, 3)
{
    const char *specs[] = {"adam", "{use: gd, step: 0.01, momentum: 0.9}", "gd"};
    tw_run *run =
        open_run_on(&(tw_problem){.size = sizeof(tw_problem), .n = 2, .gradient = gradient});
    const tw_node *spec;
    tw_instance instances[3];
    assert_ok(tw_parse(run->scope, specs[_i], &spec));
    for (size_t k = 0; k < 3; k++)
        assert_ok(tw_create(run->scope, TW_KIND_OPTIMIZER, spec, &instances[k]));
    const tw_optimizer_plugin *plugin = instances[0].plugin;
    for (size_t k = 0; k < 3; k++)
        assert_ok(plugin->init(instances[k].state, run));
    tw_point *at = point_at(run, NULL), *next = tw_point_new(run);
    for (size_t k = 0; k < 3; k++) {
        assert_ok(plugin->step(instances[0].state, run, at, next));
        tw_point_copy(run, at, next);
    }

    const tw_checkpoint *checkpoint = plugin->extension(TW_CHECKPOINT);
    ck_assert_ptr_null(plugin->extension(TW_BLOCKS));
    memory m = {.archive = {transfer}};
    checkpoint->transfer(instances[0].state, run, &m.archive);
    m.restoring = true;
    m.used = 0;
    checkpoint->transfer(instances[1].state, run, &m.archive);

    double reached[3];
    for (size_t k = 0; k < 3; k++) {
        assert_ok(plugin->step(instances[k].state, run, at, next));
        reached[k] = next->x[0];
    }
    ck_assert_double_eq(reached[1], reached[0]);
    ck_assert_double_ne(reached[2], reached[0]);
}
