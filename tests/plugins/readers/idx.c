#include "load.h"

static void write_digits(void)
{
    write_gzip("images-idx3-ubyte.gz", "\0\0\x08\3\0\0\0\3\0\0\0\1\0\0\0\2\0\xFF\2\4\6\x08", 22);
    write_bytes("labels", "\0\0\x08\1\0\0\0\3\7\2\7", 11);
}

TEST(images_stay_bytes_under_scale)
{
    write_digits();
    const tw_dataset data =
        load("{path: images-idx3-ubyte.gz, labels: labels, scale: 0.5, rows: 2}",
             &compact_classification);
    ck_assert_int_eq(data.element, TW_U8);
    assert_inputs(&data, 2, 2, 0, 0, 127.5, 1, 2);
    ck_assert_str_eq(data.class_names[1], "7");
    ck_assert_double_eq(data.targets[0], 1);
}

TEST(rows_held_out_stay_bytes)
{
    write_digits();
    const loaded sets =
        load_both("{path: images-idx3-ubyte.gz, labels: labels}", "0.34", &compact_classification);
    ck_assert_int_eq(sets.test.element, TW_U8);
    ck_assert_uint_eq(sets.test.rows, 1);
    ck_assert_double_eq(input_at(&sets.train, 0, 1) + input_at(&sets.train, 1, 1) +
                            input_at(&sets.test, 0, 1),
                        255 + 4 + 8);
}

TEST(wider_types_are_big_endian)
{
    write_bytes("t.idx", "\0\0\x0B\1\0\0\0\2\xFF\xFE\1\0", 12);
    const tw_dataset data = load("t.idx", &all_inputs);
    assert_inputs(&data, 2, 1, 0, -2, 256);
}

TEST(a_claim_that_a_gzip_stream_cannot_meet_is_refused)
{
    write_gzip("t.idx.gz", "\0\0\x08\2\x7F\0\0\0\0\0\1\0", 12);
    assert_contains(load_refusal("t.idx.gz", NULL, &all_inputs), "too small");
}

TEST(labels_must_match_the_rows)
{
    write_digits();
    write_bytes("labels", "\0\0\x08\1\0\0\0\2\7\2", 10);
    assert_contains(
        load_refusal("{path: images-idx3-ubyte.gz, labels: labels}", NULL, &classification),
        "a label for each row");
}

TEST(another_format_is_refused)
{
    write_text("t.idx", "a,b\n1,2\n");
    assert_contains(load_refusal("t.idx", NULL, &all_inputs), "not an IDX file");
}
