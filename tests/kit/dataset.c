#include "plugins/readers/load.h"

#include <stdio.h>

TEST(classes_are_sorted_with_numbers_by_value)
{
    write_text("t.csv", "x,y\n0,10\n0,9\n0,+9.0\n0,b\n0,-0.1\n0,a\n");
    const tw_dataset data = load("t.csv", &classification);
    const char *const names[] = {"-0.1", "9", "10", "a", "b"};
    const double targets[] = {2, 1, 1, 4, 0, 3};
    ck_assert_uint_eq(data.classes, 5);
    for (size_t c = 0; c < 5; c++)
        ck_assert_str_eq(data.class_names[c], names[c]);
    ck_assert_mem_eq(data.targets, targets, sizeof targets);
}

TEST(columns_are_given_by_name_in_any_case_or_by_number)
{
    write_text("t.csv", "ВЕС,Time (s),id,u,v\n1,2,a,3,4\n");
    const tw_dataset data =
        load("{path: t.csv, target: [5, вес], drop: ID, names: {t: Time (s)}}", &regression);
    assert_inputs(&data, 1, 2, 0, 2, 3);
    ck_assert_str_eq(data.names[0], "t");
    ck_assert_str_eq(data.target_names[1], "ВЕС");
    ck_assert_double_eq(data.targets[0], 4);
    ck_assert_double_eq(data.targets[1], 1);
}

TEST(categories_are_coded_one_hot_and_left_unscaled)
{
    write_text("t.csv", "c,k,x,y\nthe\u0301,7,1,0\ncafé,3,2,0\nthé,7,3,0\n");
    const tw_dataset data = load("{path: t.csv, categorical: [k], scale: 2}", &regression);
    assert_inputs(&data, 3, 5, 0, 0, 1, 0, 1, 2, 1, 0, 1, 0, 4, 0, 1, 0, 1, 6);
    ck_assert_str_eq(data.names[1], "c=thé");
    ck_assert_str_eq(data.names[2], "k=3");
}

TEST(wanted_columns_come_in_the_files_order_and_others_are_ignored)
{
    write_text("t.csv", "y,note,note,k,K,t,Pi\n1,a,,2,3,4,0\n5,,8kg,6,7,8,0\n");
    const tw_dataset_request request = {.wanted = (const char *[]){"t", "y", "K", "pi"},
                                        .wanted_count = 4};
    const tw_dataset data = load("t.csv", &request);
    assert_inputs(&data, 2, 3, 0, 1, 3, 4, 5, 7, 8);
    ck_assert_str_eq(data.names[0], "y");
}

static const struct {
    const char *text, *options, *test, *cause;
} faults[] = {
    {"mass,y\n1,2\n", "target: mas", NULL, "did you mean `mass`"},
    {"1,2\n3,5\n", "target: y", NULL, "header: true"},
    {"a,y\n1,2\n", "target: y, drop: [y]", NULL, "under `drop`"},
    {"a,y\n1,2\n", "target: [y, y, y]", NULL, "already a target"},
    {"a,y\n1,2\n", "drop: [a]", NULL, "no column is left"},
    {"a,a,y\n1,2,3\n", "", NULL, "both named `a`"},
    {"a,y\n1,2\n", "names: [t]", NULL, "list of 2 names"},
    {"a,y\n1,2\n", "delimiter: dash", NULL, "expected comma"},
    {"id,y\nk1,0\nk2,1\nk3,0\nk4,1\n", "", NULL, "identifier"},
    {"p,y\n5%,0\n5%,1\n12.5%,0\n", "", NULL, "without units"},
    {"m,y\n7 kg,0\n7 kg,1\n500g,0\nunknown,1\n", "", NULL, "without units"},
    {"p,y\nUSD 5,0\nUSD 5,1\nEUR12.5,0\n", "", NULL, "`USD 5` in column `p` is not a number"},
    {"p,y\nR$ 5,0\nR$ 5,1\n-Rs. 7,0\n-Rs. 7,0\n", "", NULL, "without units"},
    {"d,y\n01/02/2024,0\n01/02/2024,1\n1-Mar-24,0\nMay 1,0\n", "", NULL, "dates as 2024-12-31"},
    {"d,y\nMon Jan 1 2024,0\nMon Jan 1 2024,1\n", "", NULL, "dates as 2024-12-31"},
    {"d;y\nMonday, 1 January;0\nMonday, 1 January;1\n", "", NULL, "dates as 2024-12-31"},
    {"d,y\n2023-02-28,0\n2023-02-29,1\n", "", NULL, "`2023-02-29`"},
    {"d,y\n20230227,0\n20230227,0\n2023-02-28,1\n", "", NULL, "`2023-02-28`"},
    {"c,y\na,0\na,0\nb,0\nb,0\nb,1\n7,1\n", "", NULL, "number among text"},
    {"a,b,y\n1,,0\n2,,1\n", "missing: mean", NULL, "every training row"},
    {"a,b,y\n1,,0\n2,,1\n", "missing: drop", NULL, "every row"},
    {"a,y\n1e300,0\n2,1\n", "scale: 1e10", NULL, "too large"},
    {"a,y\n1,0\n2,1\n", "", "1.5", "fraction"},
    {"a,y\n1,0\n2,1\n", "", "0.1", "none of the 2 rows"},
    {"a,y\n1,0\n2,1\n", "", "{path: t.csv, scale: 2}", "`data` alone"},
    {"a,y\n1,0\n2,1\n", "", "other.csv", "class that the training data lacks"},
    {"b,y\n1,0\n2,7\n", "", "other.csv", "column `b` is not in this file"},
    {"a,y\n1,0\n2,1\n", "labels: absent.npy, hint: ask for it", NULL, "; ask for it"},
    {"a,y\n1,0\n2,1\n", "hint: ask for it", "absent.csv", "; ask for it"},
};

TEST_EACH(a_wrong_request_is_refused, TW_COUNT(faults))
{
    write_text("t.csv", "%s", faults[_i].text);
    write_text("other.csv", "a,y\n1,7\n");
    const char *data = tw_format(test_scope(), "{path: t.csv, %s}", faults[_i].options);
    assert_contains(load_refusal(data, faults[_i].test, &classification), faults[_i].cause);
}

TEST(missing_values_are_dropped_or_filled)
{
    write_text("t.csv", "x,c,y\n1,a,1\nNA,a,2\n5,?,3\n100,b,\n3,b,5\n");
    const tw_dataset dropped = load("{path: t.csv, missing: drop}", &regression);
    assert_inputs(&dropped, 2, 3, 0, 1, 1, 0, 3, 0, 1);
    ck_assert_uint_eq(dropped.lines[1], 6);
    const tw_dataset filled = load("{path: t.csv, missing: mean}", &regression);
    assert_inputs(&filled, 4, 3, 1e-15, 1, 1, 0, 3, 1, 0, 5, 2 / 3.0, 1 / 3.0, 3, 0, 1);
}

TEST(dropped_rows_are_reported)
{
    write_text("t.csv", "x,y\n1,2\n,3\n2,4\n");
    const json_t *run =
        run_one("problem: {use: least-squares, data: {path: t.csv, missing: drop}}");
    assert_contains(text_at(run, "notes.0"),
                    "dropped 1 of 3 rows for a missing value, the first at line 3");
}

TEST(filled_cells_are_reported)
{
    write_text("t.csv", "u,v,w,y\n1,2,,3\n,3,1,4\n?,5,2,1\n2,,7,\n4,4,4,2\n");
    const json_t *run =
        run_one("problem: {use: least-squares, data: {path: t.csv, missing: mean}}");
    assert_contains(text_at(run, "notes.1"),
                    "3 missing cells with the training mean: 2 in `u`, 1 in `w`.");
}

TEST(ranges_and_ordinals_are_categories)
{
    write_text("t.csv", "age,rank\n10-19,1st\n20-29,2nd\n10-19,1st\n");
    ck_assert_uint_eq(load("t.csv", &all_inputs).columns, 4);
}

/* 2000-01-01 is 30 years and 7 leap days after 1970-01-01. */
TEST(dates_are_days_unless_they_are_categories)
{
    write_text("t.csv", "d,y\n2000-01-01,1\n1969-12-31T18:00Z,2\n");
    const loaded sets = load_both("t.csv", "t.csv", &regression);
    assert_inputs(&sets.test, 2, 1, 0, 30 * 365 + 7, -0.25);
    const tw_dataset listed = load("{path: t.csv, categorical: d}", &regression);
    assert_inputs(&listed, 2, 2, 0, 0, 1, 1, 0);

    const tw_node *coding;
    tw_dataset data;
    assert_ok(tw_parse(test_scope(),
                       "{source: t.csv, columns: 2, named: true, inputs: [{name: d, "
                       "column: 1, categories: [2000-01-01, 2000-01-02]}]}",
                       &coding));
    assert_ok(tw_dataset_load_coded(test_scope(), coding, "t.csv", &regression, &data));
    assert_inputs(&data, 2, 2, 0, 1, 0, 0, 0);
}

TEST(categories_that_differ_only_in_form_are_reported)
{
    write_text("t.csv", "c,y\nred,2\nＲｅｄ.,3\nred,4\n");
    const json_t *run = run_one("problem: {use: least-squares, data: t.csv}");
    assert_contains(text_at(run, "notes.0"),
                    "`red` and `Ｒｅｄ.` in column `c` count as different");
}

TEST(standardizing_holds_for_constant_tiny_and_offset_columns)
{
    write_text("t.csv", "a,b,c,y\n0.1,1e-200,1000000000000001,0\n0.1,2e-200,1000000000000002,0\n"
                        "0.1,3e-200,1000000000000003,0\n");
    const double z = sqrt(1.5);
    for (int single = 0; single < 2; single++) {
        const tw_dataset_request request = {TW_DATASET_NUMBERS, .compact = true, .single = single};
        const tw_dataset data = load("{path: t.csv, standardize: true}", &request);
        assert_inputs(&data, 3, 3, single ? 1e-7 : 1e-15, 0, -z, -z, 0, 0, 0, 0, z, z);
    }
}

TEST(test_data_is_coded_with_what_the_training_rows_taught)
{
    write_text("train.csv", "x,c,y\n1,a,no\n5,b,yes\n");
    write_text("test.tsv", "Y\textra\tc\tx\nyes\t?\tnew\t7\nyes\t?\tb\t\n");
    const tw_dataset test = load_both("{path: train.csv, standardize: true, missing: mean}",
                                      "test.tsv", &classification)
                                .test;
    assert_inputs(&test, 2, 3, 0, 2, 0, 0, 0, 0, 1);
    ck_assert_uint_eq(test.classes, 2);
    ck_assert_double_eq(test.targets[0], 1);
}

/* Input 0 is the row's number; class 2 has one row. */
TEST_EACH(a_fraction_splits_the_rows_and_each_class, 12)
{
    tw_random *random = test_random(_i + 1);
    const size_t rows = 30 + pick(random, 200);
    const double fraction = 0.1 + 0.4 * tw_uniform(random);
    size_t sizes[3] = {0}, held[3] = {0};
    FILE *file = fopen("t.csv", "w");
    for (size_t i = 0; i < rows; i++) {
        const size_t class = i == 5 ? 2 : i % 4 == 0;
        sizes[class]++;
        fprintf(file, "%zu,%zu\n", i, class);
    }
    fclose(file);
    const char *option = tw_format(test_scope(), "%.17g", fraction);
    const loaded sets = load_both("t.csv", option, &classification);
    ck_assert_uint_eq(sets.train.rows + sets.test.rows, rows);

    bool *seen = TW_NEW(test_scope(), bool, rows);
    for (size_t i = 0; i < sets.train.rows; i++)
        seen[(size_t)input_at(&sets.train, i, 0)] = true;
    for (size_t i = 0; i < sets.test.rows; i++) {
        ck_assert(!seen[(size_t)input_at(&sets.test, i, 0)]);
        held[(size_t)sets.test.targets[i]]++;
    }
    ck_assert_uint_eq(held[2], 0);
    for (size_t c = 0; c < 2; c++)
        ck_assert_double_le(fabs(held[c] - fraction * sizes[c]), 1);

    /* The same rows again, and only the others count in the mean. */
    const loaded again = load_both("{path: t.csv, standardize: true}", option, &classification);
    ck_assert_mem_eq(again.test.lines, sets.test.lines, sets.test.rows * sizeof(size_t));
    double sum = 0;
    for (size_t i = 0; i < again.train.rows; i++)
        sum += input_at(&again.train, i, 0);
    assert_near(sum, 0, 1e-12, rows);
}

TEST(too_many_categories_are_refused)
{
    FILE *file = fopen("t.csv", "w");
    for (int i = 0; i < 100001; i++)
        fprintf(file, "%d,0\n", i);
    fclose(file);
    assert_contains(load_refusal("{path: t.csv, categorical: 1}", NULL, &regression), "100,000");
}

/* The coding that a network stores for this data. */
static const tw_node *stored_coding(const char *data)
{
    const json_t *run =
        run_one("problem: {use: network, data: %s, layers: [{use: dense, units: 1}], "
                "loss: sigmoid}\nstop: {iterations: 0}",
                data);
    const tw_node *model;
    assert_ok(tw_parse(test_scope(), read_text(result_path(text_at(run, "model"))), &model));
    return tw_node_get(model, "coding");
}

TEST(a_stored_coding_codes_new_rows)
{
    write_text("train.csv", "id,Time (s),y,c,k\n1,1,no,a,0.1\n2,5,yes,b,7\n");
    const tw_node *coding =
        stored_coding("{path: train.csv, target: y, drop: id, categorical: k, "
                      "names: {t: Time (s)}, standardize: true, missing: mean}");
    const char *const files[] = {"k;c;time (s)\n0,1;b;7\n7;a;\n", "t,c,k\n7,b,0.1\n,a,7\n",
                                 "7,b,0.1\n,a,7\n", "9,7,b,0.1\n9,,a,7\n",
                                 "9,7,?,b,0.1\n9,,?,a,7\n"};
    for (size_t k = 0; k < TW_COUNT(files); k++) {
        tw_dataset data;
        write_text("new.csv", "%s", files[k]);
        assert_ok(tw_dataset_load_coded(test_scope(), coding, "new.csv", &classification, &data));
        assert_inputs(&data, 2, 5, 0, 2, 0, 1, 1, 0, 0, 1, 0, 0, 1);
        ck_assert_str_eq(data.class_names[1], "yes");
        ck_assert_str_eq(data.target_names[0], "y");
    }
}

TEST(a_numbered_label_is_a_category)
{
    write_text("t.csv", "zone,lot,code\nZone 1,LOT 5,USD\nZone 2,LOT 7,EUR\n");
    ck_assert_uint_eq(load("t.csv", &all_inputs).columns, 6);
}

TEST(the_training_files_decimal_mark_decides_only_an_ambiguous_file)
{
    const struct {
        const char *train, *rows;
        double value;
    } cases[] = {
        {"a;b;y\n2,5;1;no\n1.204;2;yes\n", "a;b\n1.018;3\n", 1018},
        {"a;b;y\n2,5;1;no\n1.204;2;yes\n", "a;b\n1,018;3\n", 1.018},
        {"a;b;y\n2,5;1;no\n1.204;2;yes\n", "a;b\n1.018;0.5\n", 1.018},
        {"a;b;y\n2,5;1;no\n1.204;2;yes\n", "a,b\n1.018,3\n", 1.018},
        {"a;b;y\n2.5;1;no\n1,204;2;yes\n", "a;b\n1,018;3\n", 1018},
        {"a;b;y\n2;1;no\n4;2;yes\n", "a;b\n1.018;3\n", 1.018},
    };
    for (size_t k = 0; k < TW_COUNT(cases); k++) {
        tw_dataset data;
        write_text("train.csv", "%s", cases[k].train);
        write_text("new.csv", "%s", cases[k].rows);
        assert_ok(tw_dataset_load_coded(test_scope(), stored_coding("train.csv"), "new.csv",
                                        &classification, &data));
        ck_assert_double_eq(input_at(&data, 0, 0), cases[k].value);
    }
    write_text("train.csv", "%s", cases[0].train);
    write_text("test.csv", "a;b;y\n1.018;3;no\n");
    const loaded sets = load_both("train.csv", "test.csv", &classification);
    ck_assert_double_eq(input_at(&sets.test, 0, 0), 1018);
}

TEST(new_rows_are_never_dropped)
{
    write_text("train.csv", "a,b,y\n1,2,no\n5,3,yes\n");
    write_text("new.csv", "a,b\n1,2\n,3\n");
    tw_dataset data;
    const tw_node *coding = stored_coding("{path: train.csv, missing: drop}");
    ck_assert_int_eq(tw_dataset_load_coded(test_scope(), coding, "new.csv", &classification, &data),
                     TW_BAD_INPUT);
    assert_contains(tw_error(test_scope()), "train with `missing: mean`");
}

TEST(a_fit_gets_advice_that_works)
{
    const tw_dataset_request request = {
        .wanted = (const char *[]){"y", "t"}, .wanted_count = 2, .observed_count = 1};
    write_text("t.csv", "t,y\n01/02/2024,2\n02/02/2024,3\n");
    assert_contains(load_refusal("t.csv", NULL, &request), "a date as 2024-12-31");
    write_text("t.csv", "t,y\n1,2\n2,\n");
    assert_contains(load_refusal("t.csv", NULL, &request), "or set `missing: drop`.");

    write_text("p.yaml", "problem: {use: fit, data: {path: t.csv, missing: drop}, "
                         "variables: {a: 0}, model: y = a*t}");
    write_text("new.csv", "t\n1\n\n3\n");
    assert_contains(shell("talweg run p.yaml --out out; talweg predict out new.csv").err,
                    "train with `missing: mean`");
}

/* The training mean, 3, fills the empty row. */
TEST(an_empty_new_row_keeps_its_place)
{
    write_text("train.csv", "a,y\n1,no\n5,yes\n");
    const tw_node *coding = stored_coding("{path: train.csv, missing: mean}");
    const char *const files[] = {"a\n\n7\n\n8\n\n", "\n7\n\"\"\n8",
                                 "a,b\r\n,\r\n7,1\r\n\r\n,\r\n8,1\r\n", "\t\n7\tno\n\t\n8\tno\n"};
    for (size_t k = 0; k < TW_COUNT(files); k++) {
        tw_dataset data;
        write_text("new.csv", "%s", files[k]);
        assert_ok(tw_dataset_load_coded(test_scope(), coding, "new.csv", &classification, &data));
        assert_inputs(&data, 4, 1, 0, 3, 7, 3, 8);
    }
}

TEST(test_data_labels_and_new_rows_have_the_training_datas_encoding)
{
    write_text("x.csv", "\xB5\n1\n5\n");
    const char *source = "{path: x.csv, labels: y.csv, header: true, encoding: latin1}";
    write_text("y.csv", "\xFF\n0\n1\n");
    ck_assert_uint_eq(load_both(source, "{path: x.csv, labels: y.csv}", &regression).test.rows, 2);
    tw_dataset data;
    assert_ok(tw_dataset_load_coded(test_scope(), stored_coding(source), "x.csv", &classification,
                                    &data));
    assert_inputs(&data, 2, 1, 0, 1, 5);
}

static const char *const damaged[] = {
    "{source: t.csv, columns: 2, center: [1, 2]}",
    "{source: t.csv, columns: 2, center: [1], deviation: [1]}",
    "{source: t.csv, columns: 2, inputs: [{name: a, column: 9}]}",
    "{source: t.csv, columns: 2, inputs: [{name: a, column: 1, categories: [b, a]}]}",
    "{source: t.csv, columns: 2, targets: [{name: y, column: 2}]}",
};

TEST_EACH(a_damaged_coding_is_refused, TW_COUNT(damaged))
{
    write_text("t.csv", "1,2\n");
    const tw_node *coding;
    tw_dataset data;
    assert_ok(tw_parse(test_scope(), damaged[_i], &coding));
    ck_assert_int_eq(tw_dataset_load_coded(test_scope(), coding, "t.csv", &regression, &data),
                     TW_BAD_INPUT);
    assert_contains(tw_error(test_scope()), "damaged");
}

/* The plugin is the one in the manual. */
TEST(a_users_reader_gets_every_option)
{
    const shell_result built =
        shell("sed -n '/^```c$/,/^```$/{/```/!p}' '%s/docs/data.md' > pairs.c && "
              "cc -shared -fPIC -I'%s/include' pairs.c -o pairs.so",
              SOURCE_FOLDER, SOURCE_FOLDER);
    ck_assert_msg(built.status == 0, "%s", built.err);
    const double pairs[] = {1, 7, NAN, 8, 5, 9};
    write_bytes("t.raw", pairs, sizeof pairs);
    const tw_dataset data =
        load("{path: t.raw, format: ./pairs.so, missing: mean, scale: 2}", &regression);
    assert_inputs(&data, 3, 1, 0, 2, 6, 10);
    ck_assert_double_eq(data.targets[2], 9);
    assert_contains(
        load_refusal("{path: t.raw, format: {use: ./pairs.so, most: 2}}", NULL, &regression),
        "raise `most`");
}

/* The inputs stay in the table's memory unless the target splits them. */
TEST_EACH(a_large_table_gives_up_its_target_from_any_column, 6)
{
    const size_t rows = 30000, columns = 3, target = _i % 3;
    double *cells = tw_doubles(test_scope(), rows * columns);
    FILE *text = fopen("large.csv", "w");
    fputs("x1,x2,x3\n", text);
    for (size_t k = 0; k < rows * columns; k++)
        fprintf(text, "%.2f%c", cells[k] = 0.25 * k, (k + 1) % columns ? ',' : '\n');
    fclose(text);
    write_npy("large.npy", cells, rows, columns);

    const tw_dataset data = load(tw_format(test_scope(), "{path: large.%s, target: %zu}",
                                           _i < 3 ? "npy" : "csv", target + 1),
                                 &regression);
    size_t inputs = 0, wrong = 0;
    for (size_t k = 0; k < rows * columns; k++)
        if (k % columns == target)
            wrong += data.targets[k / columns] != cells[k];
        else
            cells[inputs++] = cells[k];
    ck_assert_uint_eq(wrong, 0);
    check_inputs(&data, rows, columns - 1, cells, 0);
}
