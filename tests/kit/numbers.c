/* Numbers in text, against the C library. */
#include "plugins/readers/load.h"
#include <talweg/kit/io.h>

#include <stdlib.h>
#include <time.h>

static void check_reading(const char *text)
{
    const double want = strtod(text, NULL);
    double got = NAN;
    if (!tw_number_read((tw_span){text, strlen(text)}, '.', &got) || got != want ||
        !signbit(got) != !signbit(want))
        ck_abort_msg("%s was read as %.17g", text, got);
}

TEST(numbers_are_correctly_rounded_on_both_sides_of_the_exact_range)
{
    const char *const edges[] = {"-0",
                                 "-0.0e5",
                                 "9007199254740992",
                                 "9007199254740993e1",
                                 "1e22",
                                 "3e23",
                                 "3e-23",
                                 "18446744073709551617",
                                 "1.",
                                 "1E+02",
                                 "1e-0000000000002",
                                 "1e-18446744073709551617"};
    for (size_t k = 0; k < TW_COUNT(edges); k++)
        check_reading(edges[k]);
    tw_random *random = test_random(1);
    for (size_t k = 0; k < 100000; k++) {
        char text[64];
        const double x = tw_normal(random) * pow(10, (double)pick(random, 60) - 30);
        snprintf(text, sizeof text, k % 2 ? "%.*g" : "%.*e", (int)pick(random, 21), x);
        check_reading(text);
    }
}

/* About one in 2,000 of these is rounded to a long double midway between two doubles. */
TEST(numbers_of_up_to_nineteen_digits_are_rounded_only_once)
{
    tw_random *random = test_random(2);
    for (size_t k = 0; k < 200000; k++) {
        char text[64];
        snprintf(text, sizeof text, "%zu%09zue%d", 10000000 + pick(random, 4000000000),
                 pick(random, 1000000000), (int)pick(random, 45) - 22);
        check_reading(text);
    }
}

TEST(iso_times_are_days_since_1970)
{
    tw_random *random = test_random(3);
    double days;
    for (size_t k = 0; k < 5000; k++) {
        const time_t utc = (time_t)(1e10 * (tw_uniform(random) - 0.5));
        const int east = (int)pick(random, 25) - 12;
        char text[64];
        const size_t length = strftime(text, sizeof text, k % 2 ? "%FT%T" : "%F %T",
                                       gmtime(&(time_t){utc + 3600 * east}));
        snprintf(text + length, sizeof text - length, ".25%+03d%s", east, k % 3 ? ":00" : "");
        if (!tw_number_read_date((tw_span){text, strlen(text)}, &days) ||
            fabs(86400 * days - utc - 0.25) > 1e-5)
            ck_abort_msg("%s was misread", text);
    }
    const char *const others[] = {
        "2023-02-29", "2024-13-01",       "2024-00-10",  "2024-01-00", "2024-1-5", "2024-01-05T",
        "24:01",      "2024-01-05 10:60", "2024-01-05x", "12",         ""};
    for (size_t k = 0; k < TW_COUNT(others); k++)
        ck_assert_msg(!tw_number_read_date((tw_span){others[k], strlen(others[k])}, &days), "%s",
                      others[k]);
}

TEST(a_number_is_written_with_15_digits_whenever_they_read_back)
{
    tw_random *random = test_random(2);
    char got[32], want[32];
    FILE *out = fmemopen(got, sizeof got, "w");
    for (size_t k = 0; k < 50000; k++) {
        const double power =
            k % 3 ? (double)pick(random, 30) - 10 : (double)pick(random, 620) - 320;
        snprintf(want, sizeof want, "%.*g", k % 2 ? 15 : 17, tw_normal(random) * pow(10, power));
        const double x = strtod(want, NULL);
        snprintf(want, sizeof want, "%.15g", x);
        if (strtod(want, NULL) != x)
            snprintf(want, sizeof want, "%.17g", x);
        rewind(out);
        tw_csv_write_number(out, x);
        fputc('\0', out);
        fflush(out);
        if (strcmp(got, want) != 0)
            ck_abort_msg("%s was written as %s", want, got);
    }
    fclose(out);
}

TEST(digits_resolve_the_error_or_the_decimals)
{
    ck_assert_int_eq(tw_number_digits(1.5, 0.1, 6), 6);
    ck_assert_int_eq(tw_number_digits(2e6, 1e-3, 6), 13);
    ck_assert_int_eq(tw_number_digits(1.7e18, 1, 6), 17);
    ck_assert_int_eq(tw_number_digits(0, 0, 6), 6);
    ck_assert_int_eq(tw_number_digits(1700000030.25, NAN, 6), 13);
    ck_assert_int_eq(tw_number_digits(1.7e12, NAN, 6), 15);
    ck_assert_int_eq(tw_number_digits(1e300, NAN, 6), 6);
}
