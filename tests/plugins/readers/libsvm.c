#include "load.h"

#include <stdio.h>

TEST(rows_stay_sparse)
{
    write_text("t.libsvm", "\ufeff# about\r\n+1 qid:7 1:2\t3:1.5 # first\r\n\r\n-1\r\n -1 2:4e0");
    const tw_dataset data = load("t.libsvm", &compact_classification);
    assert_inputs(&data, 3, 3, 0, 2, 0, 1.5, 0, 0, 0, 0, 4, 0);
    ck_assert_uint_eq(data.row_starts[3], 3);
    ck_assert_uint_eq(data.lines[2], 5);
    ck_assert_double_eq(data.targets[0], 1);
    ck_assert_double_eq(data.targets[1], 0);
}

TEST(test_data_takes_its_width_and_first_index_from_the_training_data)
{
    write_text("one.svm", "1 1:2 3:1\n0 2:4\n");
    write_text("zero.svm", "1 0:2 2:1\n0 1:4\n");
    write_text("test", "0 2:5 9:1\n");
    const tw_dataset one = load_both("one.svm", "test", &compact_classification).test;
    const tw_dataset zero = load_both("zero.svm", "test", &compact_classification).test;
    assert_inputs(&one, 1, 3, 0, 0, 5, 0);
    assert_inputs(&zero, 1, 3, 0, 0, 0, 5);
}

static const struct {
    const char *text, *place, *cause;
} faults[] = {
    {"1 1:2\n0 2:1 2:3\n", "t.svm:2:7:", "must rise"},
    {"1 1:2\n1:2 3:4\n", "t.svm:2:1:", "label"},
    {"1,234 1:2\n", "t.svm:1:1:", "label"},
    {"1 1:2 x\n", "t.svm:1:7:", "index:value"},
    {"1 -1:2\n", "t.svm:1:3:", "index:value"},
    {"1 1:nan\n", "t.svm:1:3:", "finite"},
    {"1 1:\n", "t.svm:1:3:", "finite"},
    {"1 18446744073709551617:1\n", "t.svm:1:3:", "limit"},
    {"1\n0\n", "t.svm:", "no column"},
};

TEST_EACH(a_fault_has_its_place_and_cause, TW_COUNT(faults))
{
    write_text("t.svm", "%s", faults[_i].text);
    const char *message = placed_refusal("t.svm");
    assert_contains(message, faults[_i].place);
    assert_contains(message, faults[_i].cause);
}

/* The first column is never zero, and has a large offset. */
TEST_EACH(sparse_rows_are_coded_like_the_same_table, 12)
{
    tw_random *random = test_random(_i + 1);
    const size_t rows = _i ? 8 + pick(random, 40) : 1500, columns = 3 + pick(random, 6);
    FILE *sparse = fopen("t.svm", "w"), *dense = fopen("t.csv", "w");
    for (size_t i = 0; i < rows; i++) {
        fprintf(sparse, "%zu", i % 2);
        for (size_t j = 0; j < columns; j++) {
            const bool stored = !j || !i || pick(random, 3) == 0;
            const double x = stored ? tw_normal(random) + (j ? 1 : 1e9) : 0;
            if (stored)
                fprintf(sparse, " %zu:%.17g", j + 1, x);
            fprintf(dense, "%.17g,", x);
        }
        fprintf(sparse, "\n");
        fprintf(dense, "%zu\n", i % 2);
    }
    fclose(sparse);
    fclose(dense);

    const char *options =
        (const char *[]){"standardize: true", "scale: 0.5", "standardize: true, drop: [2]"}[_i % 3];
    const loaded got = load_both(tw_format(test_scope(), "{path: t.svm, %s}", options), "0.25",
                                 &compact_classification);
    const loaded want =
        load_both(tw_format(test_scope(), "{path: t.csv, %s}", options), "0.25", &classification);
    ck_assert_ptr_nonnull(got.train.row_starts);
    check_inputs(&got.train, want.train.rows, want.train.columns, want.train.values, 1e-12);
    check_inputs(&got.test, want.test.rows, want.test.columns, want.test.values, 1e-12);
}
