/* The quick ways to read and write numbers, beside the C library's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "support/fixtures.h"

static void expect_as_strtod(const char *text) {
    char *end = NULL, *expected_end = NULL;
    double value = text_strtod(text, &end), expected = strtod(text, &expected_end);
    bool is_same = isnan(expected) ? isnan(value) : value == expected && signbit(value) == signbit(expected);
    ck_assert_msg(is_same && end == expected_end, "%s gave %.17g", text, value);
}

SERIAL_TEST(numbers_are_read_to_the_last_bit) {
    static const char *const odd[] = {"",
                                      "-",
                                      ".",
                                      "-.",
                                      "-0",
                                      "+1.",
                                      ".5e",
                                      "1e+",
                                      "1e5x",
                                      "0x10",
                                      "-0x1p3",
                                      "inf",
                                      "nan",
                                      " 1",
                                      "9007199254740993",
                                      "1e22",
                                      "1e23",
                                      "1e-22",
                                      "1e-23",
                                      "1e99999999999",
                                      "0e999",
                                      "00000000000000000000012.5",
                                      "1.2.3",
                                      "18446744073709551617",
                                      "4.9e-324"};
    uint64_t state = 1;
    for (int i = 0; i < COUNT_OF(odd); i++) expect_as_strtod(odd[i]);
    for (int trial = 0; trial < 20000; trial++) {
        char text[64], *end = text;
        if (test_choice(&state, 2)) *end++ = '-';
        for (int64_t left = test_choice(&state, 12); left > 0; left--) *end++ = '0' + test_choice(&state, 10);
        if (test_choice(&state, 4)) *end++ = '.';
        for (int64_t left = test_choice(&state, 19); left > 0; left--) *end++ = '0' + test_choice(&state, 10);
        *end = '\0';
        if (test_choice(&state, 2)) snprintf(end, 16, "e%d", (int)test_choice(&state, 80) - 40);
        expect_as_strtod(text);
    }
}

SERIAL_TEST(written_numbers_read_back_the_same) {
    uint64_t state = 2;
    for (int trial = 0; trial < 5000; trial++) {
        char text[TEXT_OF_REAL_BYTES + 1] = "";
        double value =
            ldexp(test_choice(&state, 2000001) - 1000000, test_choice(&state, 90) - 20) / (trial % 2 ? 1 : 7);
        *text_put_real(text, value) = '\0';
        ck_assert_msg(strtod(text, NULL) == value, "%s for %.17g", text, value);
    }
}
