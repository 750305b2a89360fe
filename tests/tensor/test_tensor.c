#include <math.h>

#include "support/fixtures.h"
#include "tensor/fingerprint.h"
#include "tensor/slice.h"

/* All the processes along one mode. */
static layout on_a_line(const whole *x, int mode) {
    int64_t parts[MAX_ORDER];
    layout on;
    for (int n = 0; n < x->order; n++) parts[n] = n == mode ? test_team()->all.size : 1;
    EXPECT_OK(layout_on_grid(test_team(), x->order, x->shape, parts, &on));
    return on;
}

TEST(moving_keeps_the_entries_the_norm_and_the_fingerprint) {
    for (uint64_t trial = 0; trial < 12; trial++) {
        SCOPED_POOL(memory);
        tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
        whole values = whole_random(&memory, type, 3, (int64_t[]){2, 11, 5}, trial);
        tensor x = tensor_of_whole(&memory, &values, type, C_ORDER), moved;
        layout to = on_a_line(&values, (int)(trial % 3));
        uint64_t before = 0, after = 1;
        double squares = 0;
        EXPECT_OK(tensor_move(&memory, &x, &to, type, trial / 4 % 2, &moved));
        whole found = whole_of_tensor(&memory, &moved);
        EXPECT(whole_distance(&found, &values) == 0);
        EXPECT_OK(tensor_squares(&moved, &squares));
        EXPECT_BELOW(fabs(sqrt(squares) / whole_norm(&values) - 1), 1e-14);
        EXPECT_OK(tensor_fingerprint(tensor_slabs(&x), &before));
        EXPECT_OK(tensor_fingerprint(tensor_slabs(&moved), &after));
        EXPECT(before == after);

        double complex first = values.values[0];
        values.values[0] = values.values[1];
        values.values[1] = first;
        fill_block(&moved.local, &values);
        EXPECT_OK(tensor_fingerprint(tensor_slabs(&moved), &after));
        EXPECT(before != after);
    }
}

TEST(an_exchange_of_many_pieces_arrives_whole) {
    SCOPED_POOL(memory);
    int processes = test_team()->all.size;
    if (processes > 2) return;
    whole values = whole_random(&memory, TENFOLD_COMPLEX128, 2, (int64_t[]){1031, 1033}, 1);
    layout by_rows = on_a_line(&values, 0), by_columns = on_a_line(&values, 1);
    tensor x, moved, expected;
    EXPECT_OK(tensor_create(&memory, &by_rows, TENFOLD_COMPLEX128, C_ORDER, &x));
    EXPECT_OK(tensor_create(&memory, &by_columns, TENFOLD_COMPLEX128, C_ORDER, &expected));
    fill_block(&x.local, &values);
    fill_block(&expected.local, &values);
    EXPECT_OK(tensor_move(&memory, &x, &by_columns, TENFOLD_COMPLEX128, C_ORDER, &moved));
    EXPECT(memcmp(moved.local.data, expected.local.data, 16 * box_size(&moved.local.box)) == 0);
}

static bool selects(const char *text, int mode, range expected, bool dropped) {
    slice part;
    EXPECT_OK(slice_parse((slice_labels){0}, text, 3, (int64_t[]){10, 20, 30}, &part));
    return memcmp(&part.ranges[mode], &expected, sizeof expected) == 0 && part.dropped[mode] == dropped;
}

SERIAL_TEST(slices_read_as_in_numpy) {
    EXPECT(selects("2:7", 0, (range){2, 1, 5}, false));
    EXPECT(selects("2:7", 2, (range){0, 1, 30}, false));
    EXPECT(selects(":, -3:", 1, (range){17, 1, 3}, false));
    EXPECT(selects("::-4", 0, (range){9, -4, 3}, false));
    EXPECT(selects("7:1:-3", 0, (range){7, -3, 2}, false));
    EXPECT(selects("...,-1", 2, (range){29, 1, 1}, true));
    EXPECT(selects("1,2,3", 2, (range){3, 1, 1}, false));
}

SERIAL_TEST(a_slice_out_of_range_is_refused_and_not_clipped) {
    const char *bad[][2] = {{"10", "out of range"},      {"0:11", "out of range"}, {"-11", "out of range"},
                            {"5:5", "selects nothing"},  {"::0", "not a step"},    {"a", "not an index"},
                            {"0,0,0,0", "only 3 modes"}, {"1,,2", "not an index"}, {"1:2:3:4", "not a step"}};
    slice part;
    for (int i = 0; i < COUNT_OF(bad); i++)
        EXPECT_REFUSED(slice_parse((slice_labels){0}, bad[i][0], 3, (int64_t[]){10, 20, 30}, &part), bad[i][1]);
}
