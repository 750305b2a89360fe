#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/tensor_file.h"
#include "support/fixtures.h"

static const char *saved_text(pool *owner, const char *text) {
    const char *path = test_path(owner, "saved.tns");
    EXPECT(true); /* a barrier, so that no process still reads the previous text */
    FILE *file = team_is_root(test_team()) ? fopen(path, "wb") : NULL;
    EXPECT(!team_is_root(test_team()) || (file && fputs(text, file) >= 0 && fclose(file) == 0));
    return path;
}

static tenfold_status read_text(pool *owner, const char *text, const tenfold_options *options, tensor *x) {
    return team_conclude(test_team(), read_tensor(owner, saved_text(owner, text), options, x));
}

/* Whether the text gives this 2x1x2 tensor. */
static bool reads_as(const char *text, const tenfold_options *options, const double expected[4]) {
    SCOPED_POOL(scratch);
    tensor x;
    EXPECT_OK(read_text(&scratch, text, options, &x));
    whole found = whole_of_tensor(&scratch, &x);
    bool same = found.order == 3 && found.shape[0] == 2 && found.shape[1] == 1 && found.shape[2] == 2;
    for (int i = 0; same && i < 4; i++) same = found.values[i] == expected[i];
    return same;
}

static const double usual[4] = {1.5, 0, -250, 4};

TEST(spellings_of_one_tensor) {
    static const char *const texts[] = {
        "1 1 1 1.5\n2 1 1 -250\n2 1 2 4\n",
        "0 0 0 1.5\n1 0 0 -250\n1 0 1 4",
        "\uFEFF1\t1\t1\t1.5\r\n2\t1\t1\t-250\r\n2\t1\t2\t4\r\n\x1a",
        "1 1 1 1.5\r2 1 1 -250\r2 1 2 4\r",
        "\n% größe\n\n  2 1 2 4. # last\n#\n1 1 1 +.15E1%first\n\n2  1  1  -25e1  \n\n",
        "1 1 1 0.15D+01\n2 1 1 -2.5d2\n2 1 2 0.4+001\n",
        "1.0 1.0e0 01 1.5\n2 1 1 -250\n2 1 2 1\n2 1 2 3\n",
        "tensor\n3\n2 1 2\n1.5\n-250\n0\n4\n",
        "\uFEFF# made by hand\r\nTensor \r\n3 \r\n2\t1\t2\r\n\r\n1.5 -2.5Q2\r\n0 4",
        "sptensor indices-start-at-zero\n3\n2 1 2\n3\n0 0 0 1.5\n1 0 0 -250\n1 0 1 4\n",
        "// GenTen, by default\nsptensor\n3\n2 1 2\n3\n1 0 0 -250// more\n0 0 0 1.5\n1 0 1 4\n",
        "sptensor\n3\n2 1 2\n3\n1 1 1 1.5\n2 1 1 -250\n2 1 2 4\n",
    };
    for (int i = 0; i < COUNT_OF(texts); i++) ck_assert_msg(harness_all(reads_as(texts[i], NULL, usual)), "text %d", i);
}

TEST(a_comment_may_be_longer_than_the_head_of_the_file) {
    SCOPED_POOL(scratch);
    char *text = NULL;
    EXPECT_OK(pool_format(&scratch, &text, "#%9000s\ntensor\n3\n2 1 2\n1.5 -250 0 4", "remark"));
    EXPECT(reads_as(text, NULL, usual));
}

TEST(options_settle_the_base_and_the_shape) {
    SCOPED_POOL(scratch);
    tensor x;
    const tenfold_options *from_0 = test_options(&scratch, "index-base", "0", NULL);
    EXPECT(reads_as("sptensor\n3\n2 1 2\n1\n1 0 0 7\n", from_0, (double[]){0, 0, 7, 0}));
    EXPECT(reads_as("1 1 1 7\n", test_options(&scratch, "shape", "2x1x2", NULL), (double[]){7, 0, 0, 0}));
    EXPECT_OK(read_text(&scratch, "1 2 7\n", from_0, &x));
    EXPECT(x.layout.shape[0] == 2 && x.layout.shape[1] == 3);
    EXPECT_REFUSED(read_text(&scratch, "1 1 7\n0 1 7\n", test_options(&scratch, "index-base", "1", NULL), &x),
                   "line 2: an index is 0");
    EXPECT_REFUSED(read_text(&scratch, "1 1 7\n", test_options(&scratch, "shape", "2x2x2", NULL), &x),
                   "line 1: holds 2 indices, but --shape has 3");
}

TEST(faults_name_the_line) {
    static const char *const faults[][2] = {
        {"1 1 1 2.5\r\n\r\n1 2 1 2,5\r\n", "line 3: '2,5' is not a number"},
        {"1 1 1 2.5\r#\r1 2 2.5\r", "line 3: an index is a whole number"},
        {"1 1 1 2\n1 2 2\n1 2 1 3\n", "line 2: is too short for 3 indices"},
        {"1 1 1 2\n1 2 2 1 3\n", "line 2: holds more than 3 indices"},
        {"1 1 1 2\n1 -1 1 3\n", "line 2: an index is a whole number from 0"},
        {"1 1 1 2\n1 3000000000 1 3\n", "line 2: an index is a whole number from 0 to 2147483647"},
        {"1 1 1 2\n1 2 1 \u22123\n", "line 2: '???3' is not a number"},
        {"1 1 1 1e999\n", "line 1: '1e999' is not a number"},
        {"1 1 1 3-100\n", "line 1: '3-100' is not a number"},
        {"1 1 1 1/2\n", "line 1: '1/2' is not a number"},
        {"3\n", "line 1: a line of coordinates holds 1 to 16 indices"},
        {"3\n2 2\n1 1 1 5\n", "line 2: should hold 3 numbers"},
        {"\ni j k value\n1 1 1 2\n", "line 2 starts with 'i'"},
        {"# nothing\n", "only blanks and comments"},
        {"tensor\n3\n2 2\n1 2 3 4\n", "line 3: should hold 3 numbers"},
        {"tensor\n17\n", "line 2: the order is a whole number from 1 to 16"},
        {"tensor\n2\n", "line 2: the file ends where a mode's length"},
        {"tensor\n2\n2 2\n1\n2\n3\n", "line 6: a tensor of shape 2x2 takes 4 values, but there are 3"},
        {"tensor\n2\n2 2\n1 2 3 4 5\n", "takes 4 values, but there are 5"},
        {"tensor\n3\n90000 90000 90000\n1 2\n", "takes 729000000000000 values, but there are 2"},
        {"sptensor\n2\n2 2\n2\n1 1 5\n", "promises 2 entries, but there are 1"},
        {"sptensor\n2\n2 2\n1\n1 3 5\n", "line 5: the index 3, counted from 1, lies outside the shape 2x2"},
        {"ktensor\n2\n1 2\n1\n1\nmatrix\n2\n1 1\n5\n", "line 9: the file ends before the matrix of factor_1"},
        {"ktensor\n2\n1 2\n1\n1\nmatrices\n2\n", "line 6: 'matrices' is not a number"},
        {"ktensor\n2\n1 2\n2\n1\nmatrix\n", "line 5: weights of shape 2 takes 2 values, but there are 1"},
        {"ktensor\n2\n1 2\n1\n1\nmatrix\n2\n2 1\n5 6\n", "line 8: factor_0 is 2x1, but"},
    };
    for (int i = 0; i < COUNT_OF(faults); i++) {
        SCOPED_POOL(scratch);
        tensor x;
        EXPECT_REFUSED(read_text(&scratch, faults[i][0], NULL, &x), faults[i][1]);
    }
}

/* The locale is compiled here, since few machines have one with a decimal comma installed. */
SERIAL_TEST(the_callers_locale_does_not_matter) {
    SCOPED_POOL(scratch);
    const char *source = saved_text(&scratch, "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\n"
                                              "END LC_NUMERIC\n");
    char *command = NULL;
    EXPECT_OK(
        pool_format(&scratch, &command, "localedef --quiet -c -i '%s' '%s'", source, test_path(&scratch, "comma")));
    EXPECT(system(command) != -1); /* it counts the categories that are left out as a fault */
    setenv("LOCPATH", test_path(&scratch, ""), 1);
    EXPECT(setlocale(LC_NUMERIC, "comma") && strtod("1,5", NULL) == 1.5);
    bool same = reads_as("1 1 1 1.5\n2 1 1 -2.5D2\n2.0 1 2 4\n", NULL, usual);
    setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
    EXPECT(same);
}
