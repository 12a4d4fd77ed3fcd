#include "load.h"

#include <stdio.h>
#include <stdlib.h>

/* Each holds the rows (1.5, -2), (1234.25, 4) and (5, 6). */
static const struct {
    const char *text, *first_name, *options;
} forms[] = {
    {"a,b\n1.5,-2\n1234.25,4\n5,6\n", "a", ""},
    {"a;b\r\n1,5;-2\r\n1234,25;4\r\n5;6", "a", ""},
    {"a\tb\r1.5\t-2\r1234.25\t4\r5\t6\r", "a", ""},
    {"a|b\n1.5|-2\n1234.25|4\n5|6\n", "a", ""},
    {"  a   b\n 1.5 \t -2 \n1234.25 4\n5 6\n", "a", ""},
    {"\ufeff\"a\" , \"b\"\n \"1,5\" ,\"-2\"\n\"1234,25\",4\n5,\"6\"", "a", ""},
    {"a,b\n\n 1.5 ,\u00a0-2\n,\n   \n\"\",\"\"\n1234.25,4\n5,6\n,\n\n", "a", ""},
    {"a,b\n15e-1,\u22122\n\"1,234.25\",+4\n5.,.6E1\n", "a", ""},
    {"a;b\n1,5;-2\n1.234,25;4\n5;6\n", "a", ""},
    {"a;b\n1,5;-2\n1\u00a0234,25;4\n5;6\n", "a", ""},
    {"a,b\n1.5,-2,\n1234.25,4,\n5,6,\n", "a", ""},
    {"a,b,\n1.5,-2,\n1234.25,4,\n5,6,\n", "a", ""},
    {"sep=;\na;b\n1.5;-2\n1234.25;4\n5;6\n", "a", ""},
    {"The \"long\" run\n\na,b\n1.5,-2\n1234.25,4\n5,6\n", "a", ""},
    {"\"Long\" run, 3 May, by hand\na,b\n1.5,-2\n1234.25,4\n5,6\n", "a", ""},
    {"Trial 4;\n;\na;b\n1,5;-2\n1234,25;4\n5;6\n", "a", ""},
    {"Exported,today\nBy,hand\n\na,b\n1.5,-2\n1234.25,4\n5,6\n", "a", ""},
    {",group\na,b\n1.5,-2\n1234.25,4\n5,6\n", "a", ""},
    {"# one, two\n#three\na,b\n1.5,-2\n# a remark\n1234.25,4\n5,6\n", "a", ""},
    {"```csv\na,b\n1.5,-2\n1234.25,4\n5,6\n```\n", "a", ""},
    {"# a b\n1.5 -2\n1234.25 4\n5 6\n", "a", ""},
    {"#a,b\n1.5,-2\n1234.25,4\n5,6\n", "a", ""},
    {",a,b\n0,1.5,-2\n1,1234.25,4\n2,5,6\n", "a", ""},
    {"Unnamed: 0,a,b\n0,1.5,-2\n1,1234.25,4\n2,5,6\n", "a", ""},
    {"\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 1234.25 4\n\"3\" 5 6\n", "a", ""},
    {"\"a\"\t\"b\"\n\"one\"\t1.5\t-2\n\"two\"\t1234.25\t4\n\"three\"\t5\t6\n", "a", "header: true"},
    {"a,b\n1.5,-2\na,b\n1234.25,4\n5,6\n", "a", ""},
    {"| a | b |\n|:---|---:|\n| 1.5 | -2 |\n| 1234.25 | 4 |\n| 5 | 6 |\n", "a", ""},
    {"a b\n1.5D+00 -0.2d+01\n1.23425D+03 4\n5 6\n", "a", ""},
    {"\"a,\"\"x\"\"\n(m)\",b\n1.5,-2\n1234.25,4\n5,6\n", "a,\"x\"\n(m)", ""},
    {"масса,高さ\n1.5,-2\n1234.25,4\n5,6\n", "масса", ""},
    {"1.5,-2\n1234.25,4\n5,6\n", NULL, ""},
    {"Title\n1.5,-2\n1234.25,4\n5,6\n", NULL, ""},
    {"Title,\n1.5,-2\n1234.25,4\n5,6\n", NULL, ""},
    {"a,b\nkg,m\n1.5,-2\n1234.25,4\n5,6\n", "a", "units: true"},
    {"rows,3\na,b\n1.5,-2\n1234.25,4\n5,6\n", "a", "skip: 1"},
    {"7,9\n1.5,-2\n1234.25,4\n5,6\n", "7", "header: true"},
    {"a:b\n1.5:-2\n1234.25:4\n5:6\n", "a", "delimiter: ':'"},
    {"a;b\n1,500;-2\n1234,250;4\n5;6\n7;8\nrubbish\n", "a", "rows: 3"},
    {"a,b\n1.5,-2\n1234.25,4\n5,6\nEND\n\nSaved by hand, 3 May, at noon\n", "a", ""},
    {"a,b\n1.5,-2\n1234.25,4\n5,6\nEnd,\n\nchecksum,77\n", "a", ""},
    {"a b\n--- ---\n1.5 -2\n1234.25 4\n5 6\nthe end\n&\n", "a", ""},
    {"a,b\n1.5,-2\n#note\n1234.25,4\n% note\n5,6\n#end\n", "a", ""},
    {"a,b\r\n1.5,-2\r\n1234.25,4\r\n5,6\x1A", "a", ""},
    {"a,b\n=\"1.5\",=\"-2\"\n1234.25,4\n5,6\n", "a", ""},
    {"a b\n1.5\t-2\n1234.25 4\n5\t\t6\n", "a", ""},
    {"Model,X2\nGain,2.5\nUser,Kim\na,b\n1.5,-2\n1234.25,4\n5,6\n", "a", ""},
    {"Gain,2.5\nUser,Kim\na,b\nkg,m\n1.5,-2\n1234.25,4\n5,6\n", "a", "units: true"},
    {"Gain,2.5\nPoints,3\n\n1.5,-2\n1234.25,4\n5,6\n", NULL, ""},
    {"@ view 0.1, 0.2, 0.7\n@ legend on\n1.5 -2\n1234.25 4\n5 6\n", NULL, ""},
    {"% Made, by hand\n@attribute a {x,y}\n@data\n1.5,-2\n1234.25,4\n5,6\n", NULL, ""},
    {"#------\n# a b\n1.5 -2\n1234.25 4\n5 6\n", "a", ""},
    {"\xB5m,b\n1.5,-2\n1234.25,4\n5,6\n", "µm", "encoding: latin1"},
};

TEST_EACH(a_table_reads_alike_however_it_is_saved, TW_COUNT(forms))
{
    write_text("t.csv", "%s", forms[_i].text);
    const tw_dataset data =
        load(tw_format(test_scope(), "{path: t.csv, %s}", forms[_i].options), &all_inputs);
    assert_inputs(&data, 3, 2, 0, 1.5, -2, 1234.25, 4, 5, 6);
    ck_assert_pstr_eq(data.names ? data.names[0] : NULL, forms[_i].first_name);
}

#define ROWS "u,1,3.1\nv,2,4.9\nu,3,7.2\nv,4,8.8\nu,5,11.1\nv,6,13.0\n"

static const struct {
    const char *text, *place, *cause;
} faults[] = {
    {"a,b\n1,2\n\n3,8kg\n", "t.csv:4:3:", "`8kg` in column `b` is not a number"},
    {"a,b\r\n1,2\r\n,3\r\n", "t.csv:3:1:", "missing: drop"},
    {"\"é\né\",b\n1,2\n\u22123, 0x10\n", "t.csv:4:5:", "`0x10`"},
    {"a,b\n1,2\n3,inf\n", "t.csv:3:3:", "not a number"},
    {"a,b\n1,2\n3,1e999\n", "t.csv:3:3:", "too large"},
    {"a,b\n1,2\n3,4,5\n6,7\n", "t.csv:3:5:", "3 cells, expected 2"},
    {"a,b,c\n1,2,3\n4,55555\n6,7,8\n", "t.csv:3:3:", "2 cells, expected 3"},
    {"a,b\n1,2\n3,\"4\n5,6\n", "t.csv:3:3:", "quote"},
    {"a,b\n1,2\n3,\"4\"5\n", "t.csv:3:3:", "quote"},
    {"a;b\n1,234;2\n5,678;3\n", "t.csv:2:1:", "decimal: comma"},
    {"a;b\n1,5;2\n2.5;3\n", "t.csv:3:1:", "decimal"},
    {"a\n1,5\n2,25\n", "t.csv:1:1:", "decimal: comma"},
    {"0,1,2\n0.5,3,1\n2,2,7\n", "t.csv:1:1:", "header: true"},
    {"2020,2025,2030\n1,2,3\n2,4,5\n", "t.csv:1:1:", "header: true"},
    {"1990,2001\n7,2\n2,4\n", "t.csv:1:1:", "header: true"},
    {"PK\3\4\xFF\n", "t.csv:", "workbook"},
    {"\xD0\xCF\x11\xE0\xA1\n", "t.csv:", "workbook"},
    {"8kg,cat\n3,dog\n5,cat\n", "t.csv:1:1:", "header: false"},
    {"8kg,2\n3,4\n5,6\n", "t.csv:1:1:", "header: false"},
    {"1,2\n3,4,5\n6,7,9\n", "t.csv:1:1:", "skip: 1"},
    {"a,b\n1,3,4\n2,5,6\n", "t.csv:1:1:", "2 cells and those below have 3"},
    {"t,y\n1,3,1\n2,4,9\n3,7,2\n4,8,8\n", "t.csv:1:1:", "Decimal commas"},
    {"t,y\n1,3\n2,4,9\n3,7\n4,8\n", "t.csv:3:5:", "decimal comma"},
    {"k,t,y\nTotal,21,48.1\n" ROWS, "t.csv:2:1:", "Put `# ` before it"},
    {"t,y\n26,121\n1,100\n20,5\n2,7\n3,9\n", "t.csv:2:1:", "Put `# ` before it"},
    {"a,b\nkg,m\n1,2\n3,4\n", "t.csv:2:1:", "units: true"},
    {"a,b\n1,2\n#3,4\n5,6\n", "t.csv:3:1:", "`#` and a space"},
    {"a,b\n1,2\n3,caf\xE9\n", "t.csv:3:6:", "UTF-8"},
    {"1 1:2 2:3\n0 1:4 2:5\n", "t.csv:2:1:", "format: libsvm"},
    {"a,b\n1,2\n3,4\n5\n", "t.csv:4:1:", "1 cell, expected 2"},
    {"a,b\n1,2\n3,4\n5kg,6kg\n", "t.csv:4:1:", "`5kg`"},
    {"a,b\n1,2\n3,4\nERR,ERR\n", "t.csv:4:1:", "`ERR`"},
    {"a,b\n1,2\n3,4\n-\n", "t.csv:4:1:", "1 cell"},
    {"a b\r\n1 2\r\n3 4\r\noops 6\r\n", "t.csv:4:1:", "`oops`"},
    {"k,b\nx,2\ny,4\nx\n", "t.csv:4:1:", "1 cell"},
    {"a,b\noops\n1,2\n3,4\n", "t.csv:2:1:", "1 cell"},
    {"a,b\n1,2\nEND\n3,4\n5,6\n7,8\n", "t.csv:3:1:", "rows: 1"},
    {"1 2\n3 4\na b c\n1 2 3\n4 5 7\n7 8 8\n", "t.csv:1:1:", "skip: 2"},
    {"a\tb\n1\t998\n2\t1.003\n", "t.csv:3:3:", "decimal: comma"},
    {"a,b,c\n1,2,\"\n3,4,x\n5,6,\"\n", "t.csv:2:5:", "quote"},
    {"k,b\nx,2\ny,4\nx,1\nMean,2.3\n", "t.csv:5:1:", "rows: 3"},
    {"BZh91AY&SY\x90", "t.csv:", "bzip2 -d"},
    {"\xFD\x37zXZ", "t.csv:", "xz -d"},
    {"a,b\n", "t.csv:", "no rows"},
    {"\n \n", "t.csv:", "no data"},
};

TEST_EACH(a_fault_has_its_place_and_cause, TW_COUNT(faults))
{
    write_text("t.csv", "%s", faults[_i].text);
    const char *message = placed_refusal("t.csv");
    assert_contains(message, faults[_i].place);
    assert_contains(message, faults[_i].cause);
}

/* The message names the option; with it, the last column is `last` in the last of `rows` rows. */
static const struct {
    const char *text, *option;
    size_t rows;
    double last;
} advice[] = {
    {"t;y\n1;981\n2;1.018\n", "decimal: comma", 2, 1018},
    {"t;y\n1;981\n2;1.018\n", "decimal: point", 2, 1.018},
    {"t,y\n1,3\n2,4\n3,4\n4,5\n,16\n", "missing: drop", 4, 5},
    {"t,y\n1,3\n2,4\n3,4\n4,5\n10,16\n", "rows: 4", 4, 5},
    {"t,y\n1,3\n2,4\n3,4\n4,5\n10,16\n", "rows: 5", 5, 16},
    {"k,t,y\n" ROWS "Total,21,48.1\nMean,3.5,8.02\n", "rows: 6", 6, 13},
    {"k,t,y\n" ROWS "Mean,3.5,8.02\nSD,1.87,3.73\n", "rows: 6", 6, 13},
    {"k,t,y\n" ROWS "Total,21,48.1\nMin,1,3.1\nMax,6,13\n", "rows: 6", 6, 13},
    {"k,t,y\n" ROWS "Min,1,3.1\nMean,3.5,8.02\nMax,6,13\n", "rows: 6", 6, 13},
    {"k,t,y\n" ROWS "Avg,3.5,8.02\n", "rows: 6", 6, 13},
    {"k,t,y\n" ROWS "Mittel,3.5,8.02\n", "rows: 6", 6, 13},
    {"k,t,y\n" ROWS "Summe,21,48.1\nSpanne,5,9.9\n", "rows: 6", 6, 13},
    {"k,y\nu,100\nv,5\nu,7\nTotal sales,112\n", "rows: 3", 3, 7},
    {"t,y\n1,100\n20,5\n2,7\n3,9\n26,121\n", "rows: 4", 4, 9},
    {"t,y\n1,-3.5\n2,4.9\n3,-7.2\n4,8.1\n10,2.3\n", "rows: 4", 4, 8.1},
    {"t,y\n1,3\n2,4\nEND\n17\n", "rows: 2", 2, 4},
    {"Points,2\n1,3\n2,4\n", "skip: 1", 2, 4},
    {"By,me\nt,y\n1,3\n2,4\n", "skip: 1", 2, 4},
    {"t,y\ns,m\n1,3\n2,4\n", "units: true", 2, 4},
    {"2\n5\n1,3,5\n2,4,9\n", "skip: 2", 2, 9},
    {"t,\x80\n1,3\n2,4\n", "encoding: cp1252", 2, 4},
};

TEST_EACH(advice_works_when_followed, TW_COUNT(advice))
{
    write_text("t.csv", "%s", advice[_i].text);
    assert_contains(load_refusal("t.csv", NULL, &all_inputs), advice[_i].option);
    const tw_dataset data =
        load(tw_format(test_scope(), "{path: t.csv, %s}", advice[_i].option), &all_inputs);
    ck_assert_uint_eq(data.rows, advice[_i].rows);
    ck_assert_double_eq(input_at(&data, data.rows - 1, data.columns - 1), advice[_i].last);
}

/* Each is close to a form that is refused or left out. */
static const struct {
    const char *text;
    size_t rows, columns;
} sound[] = {
    {"t;y\n1;1.018\n2;2.345\n", 2, 2},
    {"t;y\n0.5;981\n2;1.018\n", 2, 2},
    {"y\n1\n1\n2\n4\n8\n16\n32\n", 7, 1},
    {"t,y\n1,3\n1,3\n2,6\n4,12\n8,24\n16,48\n", 6, 2},
    {"t,y\n1,10\n2,20\n3,30\n", 3, 2},
    {"t,y\n1,1\n1,2\n2,3\n3,5\n5,8\n8,13\n", 6, 2},
    {"t,y\n7,2.5\n7,2.5\n7,2.5\n7,2.5\n7,2.5\n", 5, 2},
    {"t,y\n10,1.2\n20,1.9\n30,2.4\n60,3.1\n", 4, 2},
    {"p,q,y\n100,0.1,3\n200,0.1,5\n100,0.4,6\n200,0.4,9\n150,0.25,7\n", 5, 3},
    {"k,y\nND,4\nND,7\nSD,2\n", 3, 3},
    {"k,y\nPoor,4\nPoor,7\nAverage,2\nGood,9\n", 4, 4},
    {"# Total,9\n1,2\n3,4\n", 2, 2},
    {"k,y\ntotal,1\nmen,2\ntotal,3\n", 3, 3},
    {"y,k\n1,\"Elm St\nBath, UK\"\n2,\"\"\"\"\n", 2, 3},
    {"item 1\t5\nitem 2\t6\nitem 1\t7\n", 3, 3},
    {"Gain: 1\nRate: 2\n\nmy k\tmy y\nu\t5\nv\t6\nu\t7\n", 3, 3},
    {"k,y\nu,1\nv,2\n\nSource: a survey\n", 2, 3},
    {"1 2\t3\n4 5\t6\n7 9\t8\n", 3, 3},
    {"day\n2024-01-01 12:00\n2024-01-02 13:00\n2024-01-03 14:00\nEND\n", 3, 1},
    {"k,2024-01-01,2024-01-02\nx,1,2\ny,3,4\n", 2, 4},
};

TEST_EACH(a_sound_table_keeps_all_its_cells, TW_COUNT(sound))
{
    write_text("t.csv", "%s", sound[_i].text);
    const tw_dataset data = load("t.csv", &all_inputs);
    ck_assert_uint_eq(data.rows, sound[_i].rows);
    ck_assert_uint_eq(data.columns, sound[_i].columns);
}

TEST(random_tables_are_read_until_their_totals_are_added)
{
    tw_random *random = test_random(5);
    for (size_t trial = 0; trial < 200; trial++) {
        const size_t rows = 4 + pick(random, 20);
        const char *text = "t,y\n";
        double sums[2] = {0};
        for (size_t i = 0; i < rows; i++) {
            const double t = 1 + pick(random, 99), y = round(1000 * tw_normal(random)) / 100;
            text = tw_format(test_scope(), "%s%g,%g\n", text, t, y);
            sums[0] += t;
            sums[1] += y;
        }
        write_text("t.csv", "%s", text);
        ck_assert_uint_eq(load("t.csv", &all_inputs).rows, rows);
        write_text("t.csv", "%s%g,%g\n", text, sums[0], sums[1]);
        assert_contains(load_refusal("t.csv", NULL, &all_inputs),
                        tw_format(test_scope(), "Set `rows: %zu`", rows));
    }
}

TEST(text_that_is_left_out_is_reported)
{
    write_text("t.csv", "Trial\nx,y\n1,2\n#pause\n2,4\n3,5\nEND\n\nBye\n");
    const json_t *run = run_one("problem: {use: least-squares, data: t.csv}");
    assert_contains(text_at(run, "notes.0"),
                    "1 line of text above the table, from line 1: `Trial`");
    assert_contains(text_at(run, "notes.1"), "2 lines of text below the table, from line 7: `END`");
    assert_contains(text_at(run, "notes.2"), "1 comment among the rows");
}

static void write_prose(FILE *out, tw_random *random, size_t lines, bool above)
{
    static const char *const prose[] = {"Saved by the logger",
                                        "Gain of channel A: 2.5",
                                        "@ view 0.1, 0.2, 0.3, 0.4, 0.5, 0.6",
                                        "",
                                        "[Section]",
                                        ">>> Data <<<",
                                        "# remark",
                                        "Operator=Kim",
                                        "Date: Tue Mar 05 10:12:44 2024"};
    while (lines--)
        fprintf(out, "%s\n", prose[pick(random, TW_COUNT(prose))]);
    fputs(above ? "[Data]\n" : "", out);
}

TEST_EACH(text_round_a_table_changes_nothing_and_a_row_cut_short_is_refused, 60)
{
    tw_random *random = test_random(_i + 1);
    const size_t rows = 4 + pick(random, 20), columns = 2 + pick(random, 3);
    const char delimiter = ",;\t "[_i % 4];
    double *values = tw_doubles(test_scope(), rows * columns);
    FILE *out = fopen("t.csv", "w");
    write_prose(out, random, pick(random, _i % 5 ? 10 : 3000), true);
    for (size_t j = 0, named = pick(random, 2); named && j < columns; j++)
        fprintf(out, "c%zu%c", j, j + 1 < columns ? delimiter : '\n');
    for (size_t k = 0; k < rows * columns; k++)
        fprintf(out, "%.2f%c", values[k] = 0.25 * pick(random, 4000) - 500,
                (k + 1) % columns ? delimiter : '\n');
    const bool cut = _i % 3 == 0;
    fputs(cut ? "17.\n" : "", out);
    write_prose(out, random, pick(random, 40), false);
    fclose(out);
    if (cut) {
        assert_contains(load_refusal("t.csv", NULL, &all_inputs), "this row has 1 cell");
        return;
    }
    const tw_dataset data = load("t.csv", &all_inputs);
    check_inputs(&data, rows, columns, values, 0);
}

TEST(an_encoding_must_be_known_and_fit_the_file)
{
    write_text("t.csv", "\xB5,b\n1,2\n");
    assert_contains(load_refusal("{path: t.csv, encoding: ascii}", NULL, &all_inputs), "byte 1 ");
    assert_contains(load_refusal("{path: t.csv, encoding: ascii//IGNORE}", NULL, &all_inputs),
                    "unknown");
}

TEST(the_advice_for_zero_bytes_works)
{
    shell("printf '7,9\\n' | iconv -t utf-16be > be.csv; printf '7,9\\n\\0\\0' > t.csv;"
          "tr -d '\\0' < t.csv > new.csv");
    assert_contains(load_refusal("be.csv", NULL, &all_inputs), "`encoding: utf-16be`");
    ck_assert_uint_eq(load("{path: be.csv, encoding: utf-16be}", &all_inputs).rows, 1);
    assert_contains(load_refusal("t.csv", NULL, &all_inputs), "`tr -d '\\0' < FILE > NEW`");
    ck_assert_uint_eq(load("new.csv", &all_inputs).rows, 1);
}

TEST(utf16_needs_its_encoding)
{
    write_gzip("t.csv",
               "\xFF\xFE"
               "7\0,\0"
               "9\0\n\0",
               10);
    assert_contains(load_refusal("t.csv", NULL, &all_inputs), "encoding: utf-16");
    const tw_dataset data = load("{path: t.csv, encoding: utf-16}", &all_inputs);
    assert_inputs(&data, 1, 2, 0, 7, 9);
}

TEST(the_option_settles_a_doubtful_comma)
{
    write_text("t.csv", "a;b\n1,234;2\n");
    const tw_dataset comma = load("{path: t.csv, decimal: comma}", &all_inputs);
    const tw_dataset point = load("{path: t.csv, decimal: point}", &all_inputs);
    assert_inputs(&comma, 1, 2, 0, 1.234, 2);
    assert_inputs(&point, 1, 2, 0, 1234, 2);
}

TEST(a_table_of_words_has_a_header_if_its_first_row_does_not_recur)
{
    write_text("named.csv", "size,kind\nbig,a\nsmall,b\nbig,b\n");
    write_text("bare.csv", "big,a\nsmall,b\nbig,a\n");
    ck_assert_uint_eq(load("named.csv", &classification).rows, 3);
    ck_assert_uint_eq(load("bare.csv", &classification).rows, 3);
}

/* Halfway cases go to the even neighbour, and one more digit tips them. */
TEST(numbers_are_correctly_rounded)
{
    write_text("t.csv", "a,b\n9007199254740993,9007199254740993.0000000001\n"
                        "4.9406564584124654e-324,1.7976931348623157e308\n");
    const tw_dataset data = load("t.csv", &all_inputs);
    assert_inputs(&data, 2, 2, 0, 0x1p53, 0x1p53 + 2, 0x1p-1074, 0x1.fffffffffffffp1023);
}

static void write_cell(FILE *out, tw_random *random, double value, char decimal, char delimiter)
{
    char text[40];
    snprintf(text, sizeof text, "%.18e", value);
    *strchr(text, '.') = decimal;
    const char *quote = decimal == delimiter || pick(random, 20) == 0 ? "\"" : "";
    fprintf(out, "%s%s%s%s", pick(random, 4) ? "" : " ", quote, text, quote);
}

TEST_EACH(random_tables_read_back_exactly, 40)
{
    tw_random *random = test_random(_i + 1);
    const size_t rows = _i < 2 ? 9000 : 1 + pick(random, 30), columns = 2 + pick(random, 5);
    const char delimiter = ",;\t|"[pick(random, 4)], decimal = ".,"[pick(random, 2)];
    const char *end = (const char *[]){"\n", "\r\n", "\r"}[pick(random, 3)];
    double *values = tw_doubles(test_scope(), rows * columns);
    size_t *lines = TW_NEW(test_scope(), size_t, rows), line = 1, size;
    char *text;
    FILE *out = open_memstream(&text, &size);
    if (pick(random, 2))
        line += fprintf(out, "A title%s", end) > 0;
    if (pick(random, 2)) {
        for (size_t j = 0; j < columns; j++)
            fprintf(out, "name %zu%c", j, j + 1 < columns ? delimiter : ' ');
        line += fprintf(out, "%s", end) > 0;
    }
    for (size_t k = 0; k < rows * columns; k++) {
        values[k] = ldexp(tw_normal(random), (int)pick(random, 600) - 300);
        write_cell(out, random, values[k], decimal, delimiter);
        lines[k / columns] = line;
        if ((k + 1) % columns)
            putc(delimiter, out);
        else
            do
                line += fprintf(out, "%s", end) > 0;
            while (pick(random, 10) == 0);
    }
    fclose(out);
    (_i % 2 ? write_gzip : write_bytes)("t.csv.gz", text, size);
    free(text);

    const tw_dataset data = load("t.csv.gz", &all_inputs);
    check_inputs(&data, rows, columns, values, 0);
    ck_assert_mem_eq(data.lines, lines, rows * sizeof *lines);
}

static char *repeated(const char *unit, size_t size)
{
    char *text = TW_NEW(test_scope(), char, size + 1);
    for (size_t k = 0, length = strlen(unit); k < size; k++)
        text[k] = unit[k % length];
    return text;
}

TEST(rows_stops_before_the_rest_of_the_file)
{
    const size_t size = 1 << 20;
    char *text = repeated("1,2\n", size);
    text[size - 2] = '\xFF';
    write_bytes("t.csv", text, size);
    ck_assert_uint_eq(load("{path: t.csv, rows: 10}", &all_inputs).rows, 10);
    assert_contains(load_refusal("t.csv", NULL, &all_inputs), "UTF-8");
}

TEST(rows_are_found_beyond_many_empty_lines)
{
    write_text("t.csv", "a,b\n1,2\n%s3,4\n5,6\n", repeated("\n", 1 << 19));
    const tw_dataset data = load("{path: t.csv, rows: 2}", &all_inputs);
    assert_inputs(&data, 2, 2, 0, 1, 2, 3, 4);
}

TEST(a_line_over_the_limit_is_refused)
{
    const size_t size = 1 << 20;
    const char *text = repeated("1,", size);
    gzFile file = gzopen("t.csv.gz", "wb1");
    for (int k = 0; k < 66; k++)
        gzfwrite(text, 1, size, file);
    gzclose(file);
    assert_contains(load_refusal("t.csv.gz", NULL, &all_inputs), "limit of 64 MiB");
}

TEST(a_gzip_stream_that_is_cut_short_is_refused)
{
    write_gzip("whole.gz", repeated("1,2\n", 4000), 4000);
    ck_assert_int_eq(shell("head -c -9 whole.gz > t.csv.gz").status, 0);
    assert_contains(load_refusal("t.csv.gz", NULL, &all_inputs), "cut short");
}

TEST(only_another_member_or_padding_may_follow_a_gzip_member)
{
    write_gzip("a.gz", "1,2\n", 4);
    shell("cat a.gz a.gz > two.gz; head -c 99 /dev/zero >> two.gz; (cat a.gz; echo 3,4) > plain.gz;"
          "(cat a.gz; printf '\\037'; tail -c +3 a.gz) > damaged.gz");
    ck_assert_uint_eq(load("two.gz", &all_inputs).rows, 2);
    assert_contains(load_refusal("plain.gz", NULL, &all_inputs), "after its gzip stream");
    assert_contains(load_refusal("plain.gz", NULL, &all_inputs), "`gzip -dcf FILE > NEW`");
    ck_assert_int_eq(shell("gzip -dcf plain.gz > new.csv").status, 0);
    ck_assert_uint_eq(load("new.csv", &all_inputs).rows, 2);
    assert_contains(load_refusal("damaged.gz", NULL, &all_inputs), "damaged");
}
