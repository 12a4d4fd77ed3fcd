#include "load.h"

#include <stdio.h>

static void write_array(const char *name, const char *type, bool fortran, const char *shape,
                        const void *entries, size_t size)
{
    const char *header =
        tw_format(test_scope(), "{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", type,
                  fortran ? "True" : "False", shape);
    FILE *file = fopen(name, "wb");
    fprintf(file, "\223NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    fwrite(entries, 1, size, file);
    fclose(file);
}

static const struct {
    const char *type, *entries;
    size_t size;
    double first, second;
} types[] = {
    {"'|b1'", "\1\0", 2, 1, 0},
    {"'|u1'", "\xFF\2", 2, 255, 2},
    {"'|i1'", "\xFF\2", 2, -1, 2},
    {"'<i2'", "\xFE\xFF\0\1", 4, -2, 256},
    {"'>u2'", "\xFF\xFE\0\1", 4, 65534, 1},
    {"'>i4'", "\x80\0\0\0\0\0\1\0", 8, -0x1p31, 256},
    {"'<i8'", "\xFD\xFF\xFF\xFF\xFF\xFF\xFF\xFF\0\0\0\0\1\0\0\0", 16, -3, 0x1p32},
    {"'<f2'", "\0\xBE\1\0", 4, -1.5, 0x1p-24},
    {"'<f4'", "\0\0\xC0\x3F\0\0\0\xC0", 8, 1.5, -2},
    {"'>f4'", "\x3F\xC0\0\0\xC0\0\0\0", 8, 1.5, -2},
    {"'>f8'", "\x3F\xF8\0\0\0\0\0\0\xC0\0\0\0\0\0\0\0", 16, 1.5, -2},
    {"'|S3'", "1.5-2\0", 6, 1.5, -2},
};

TEST_EACH(every_type_is_read, TW_COUNT(types))
{
    write_array("t.npy", types[_i].type, false, "(2,)", types[_i].entries, types[_i].size);
    const tw_dataset data = load("t.npy", &all_inputs);
    assert_inputs(&data, 2, 1, 0, types[_i].first, types[_i].second);
}

TEST(strings_name_classes)
{
    write_npy("x.npy", (const double[]){1, 2}, 2, 1);
    write_array("y.npy", "'<U2'", false, "(2,)", "\xE9\0\0\0\0\0\0\0n\0\0\0o\0\0\0", 16);
    const tw_dataset data = load("{path: x.npy, labels: y.npy}", &classification);
    ck_assert_str_eq(data.class_names[0], "no");
    ck_assert_str_eq(data.class_names[1], "é");
    ck_assert_double_eq(data.targets[0], 1);
}

TEST_EACH(both_orders_give_the_same_rows, 10)
{
    tw_random *random = test_random(_i + 1);
    const size_t rows = 1 + pick(random, 9), a = 1 + pick(random, 4), b = 1 + pick(random, 4);
    const size_t count = rows * a * b, kept = 1 + pick(random, rows);
    double *by_rows = tw_doubles(test_scope(), count),
           *by_columns = tw_doubles(test_scope(), count);
    for (size_t k = 0; k < count; k++) {
        by_rows[k] = tw_normal(random);
        by_columns[k / (a * b) + rows * (k / b % a + a * (k % b))] = by_rows[k];
    }
    const char *shape = tw_format(test_scope(), "(%zu, %zu, %zu)", rows, a, b);
    for (int fortran = 0; fortran < 2; fortran++) {
        write_array("t.npy", "'<f8'", fortran, shape, fortran ? by_columns : by_rows, 8 * count);
        const tw_dataset data =
            load(tw_format(test_scope(), "{path: t.npy, rows: %zu}", kept), &all_inputs);
        check_inputs(&data, kept, a * b, by_rows, 0);
    }
}

TEST(a_large_array_is_read_whole_in_either_precision)
{
    const size_t rows = 110001, columns = 7;
    double *values = tw_doubles(test_scope(), rows * columns);
    for (size_t k = 0; k < rows * columns; k++)
        values[k] = k;
    write_npy("x.npy", values, rows, columns);
    write_npy("y.npy", values, rows, 1);
    for (int single = 0; single < 2; single++) {
        const tw_dataset_request request = {TW_DATASET_NUMBERS, .compact = true, .single = single};
        const tw_dataset data = load("{path: x.npy, labels: y.npy}", &request);
        ck_assert_int_eq(data.element, single ? TW_F32 : TW_F64);
        check_inputs(&data, rows, columns, values, 0);
    }
}

static const struct {
    const char *type, *shape, *cause;
} faults[] = {
    {"'<f8'", "(1000000000000, 1000000000000)", "too small"},
    {"'<f8'", "(4294967296, 4294967296)", "too small"},
    {"'<f8'", "(3,)", "cut short"},
    {"'<f8'", "(1,)", "goes on"},
    {"'<f8'", "(0, 2)", "empty"},
    {"'<f8'", "(-2,)", "damaged"},
    {"'<c16'", "(1,)", "astype"},
    {"'|O'", "(2,)", "astype"},
    {"[('a', '<f8')]", "(2,)", "astype"},
};

TEST_EACH(a_wrong_header_is_refused, TW_COUNT(faults))
{
    write_array("t.npy", faults[_i].type, false, faults[_i].shape, (const double[]){1, 2}, 16);
    assert_contains(load_refusal("t.npy", NULL, &all_inputs), faults[_i].cause);
}

TEST(nan_is_missing_and_infinity_is_refused)
{
    write_npy("nan.npy", (const double[]){1, NAN, 3}, 3, 1);
    write_npy("inf.npy", (const double[]){1, INFINITY, 3}, 3, 1);
    assert_contains(load_refusal("nan.npy", NULL, &all_inputs), "row 2, column 1 is missing");
    const tw_dataset filled = load("{path: nan.npy, missing: mean}", &all_inputs);
    assert_inputs(&filled, 3, 1, 0, 1, 2, 3);
    assert_contains(load_refusal("{path: inf.npy, missing: drop}", NULL, &all_inputs), "infinite");
}

TEST(an_array_is_read_flat)
{
    const double *values, want[] = {1, 2, 3, 4};
    size_t count;
    write_array("t.npy", "'<i2'", true, "(2, 2)", "\1\0\3\0\2\0\4\0", 8);
    assert_ok(tw_dataset_read_array(test_scope(), "t.npy", &values, &count));
    ck_assert_uint_eq(count, 4);
    ck_assert_mem_eq(values, want, sizeof want);
}
