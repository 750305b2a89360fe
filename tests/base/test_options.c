#include "base/option_table.h"
#include "support/fixtures.h"

SERIAL_TEST(every_default_is_a_value_that_its_option_accepts) {
    SCOPED_POOL(memory);
    tenfold_options *options = test_options(&memory, NULL);
    const tenfold_option_info *info = NULL;
    for (int i = 0; (info = tenfold_option_at(i)); i++) {
        EXPECT(*info->help && *info->commands);
        EXPECT_OK(tenfold_options_set(options, info->name, info->default_value));
    }
}

SERIAL_TEST(every_option_says_what_it_is_to_a_checkpoint) {
    for (int i = 0; i < option_count; i++) ck_assert_msg(option_table[i].role != 0, "%s", option_table[i].info.name);
}

SERIAL_TEST(a_bad_value_is_refused_by_name_and_changes_nothing) {
    SCOPED_POOL(memory);
    tenfold_options *options = test_options(&memory, "rank", "3", NULL);
    const char *bad[][2] = {
        {"rank", "0"},     {"rank", "2.5"},    {"rank", "3x"},      {"rank", ""},
        {"tol", "-1"},     {"tol", "nan"},     {"tol", "1,5"},      {"error", "0"},
        {"grid", "2x"},    {"grid", "2x0"},    {"ranks", "2,,3"},   {"storage", "den"},
        {"n-rank", "yes"}, {"checkpoint", ""}, {"frobnicate", "1"}, {"seed", "99999999999999999999"}};
    for (int i = 0; i < COUNT_OF(bad); i++)
        EXPECT_REFUSED(tenfold_options_set(options, bad[i][0], bad[i][1]), bad[i][0]);
    EXPECT(option_integer(options, "rank") == 3);
}

SERIAL_TEST(values_are_replaced_restored_or_gathered) {
    SCOPED_POOL(memory);
    int64_t sizes[MAX_ORDER];
    tenfold_options *options = test_options(&memory, "tol", "1", "tol", "2e-3", "grid", "2x1, 3", NULL);
    EXPECT(option_real(options, "tol") == 2e-3);
    EXPECT(option_sizes(options, "grid", sizes) == 3 && sizes[0] == 2 && sizes[1] == 1 && sizes[2] == 3);
    EXPECT_OK(tenfold_options_set(options, "tol", NULL));
    EXPECT(option_real(options, "tol") == 1e-6 && !tenfold_options_get(options, "tol"));
    EXPECT_OK(tenfold_options_set_number(options, "tol", 0.1 + 0.2));
    EXPECT(option_real(options, "tol") == 0.1 + 0.2);
    EXPECT_OK(tenfold_options_set_number(options, "max-iters", 1e9));
    EXPECT(option_integer(options, "max-iters") == 1000000000);
    EXPECT_OK(tenfold_options_set(options, "constraint", "0:nonneg"));
    EXPECT_OK(tenfold_options_set(options, "constraint", "1:smooth"));
    EXPECT(strcmp(tenfold_options_get(options, "constraint"), "0:nonneg,1:smooth") == 0);
}

SERIAL_TEST(an_option_of_another_command_is_refused) {
    SCOPED_POOL(memory);
    tenfold_options *options = test_options(&memory, "learning-rate", "0.1", NULL);
    EXPECT_OK(options_check_for(options, "cp"));
    EXPECT_REFUSED(options_check_for(options, "tucker"), "--learning-rate");
}
