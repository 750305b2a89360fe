#include "model/planted.h"
#include "support/fixtures.h"
#include "tensor/tree.h"
#include "tensor/tree_plan.h"

/* Whichever mode goes first, its result would be larger than the block and the budget. */
TEST(short_modes_with_wide_factors_go_through_in_halves) {
    SCOPED_POOL(memory);
    enum { RANK = 3000 };
    if (test_team()->all.size > 2) return;
    whole values = whole_random(&memory, TENFOLD_COMPLEX128, 3, (int64_t[]){60, 40, 40}, 1);
    tensor x = tensor_of_whole(&memory, &values, TENFOLD_COMPLEX128, C_ORDER);
    model m;
    tree *t = NULL;
    factor result;
    EXPECT_OK(model_create(&memory, &CP_SIZE(RANK), x.local.type, &x.layout, &m));
    EXPECT_OK(tree_create(&memory, &x, &t));
    model_randomise(&m, random_stream(0, "tree"));
    tree_use(t, m.factors, RANK, NULL);
    EXPECT_OK(factor_create(&memory, &x.layout.modes[1], m.type, RANK, &result));
    EXPECT_OK(tree_contract(t, 1, &result));
    m.size.terms = 2;
    factor leading = factor_columns(&result, 0, 2);
    whole found = whole_of_factor(&memory, &leading), expected = whole_contraction(&memory, &values, &m, 1, 2);
    EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(m.type));
}

TEST(a_sweep_of_three_modes_costs_one_and_a_half_passes) {
    SCOPED_POOL(memory);
    team *solo = test_team()->solo;
    layout on = layout_solo(solo, 3, (int64_t[]){100, 100, 100});
    tensor x;
    model m;
    tree *t = NULL;
    EXPECT_OK(tensor_create(&memory, &on, TENFOLD_FLOAT32, C_ORDER, &x));
    EXPECT_OK(model_create(&memory, &CP_SIZE(2), x.local.type, &on, &m));
    EXPECT_OK(tree_create(&memory, &x, &t));
    matrix_zero(block_as_row(&x.local));
    tree_use(t, m.factors, 2, NULL);
    double before = solo->spent->flops;
    for (int step = 0; step < 12; step++) {
        EXPECT_OK(tree_contract(t, step % 3, &m.factors[step % 3]));
        tree_factor_changed(t, step % 3);
    }
    EXPECT_BELOW((solo->spent->flops - before) / (2 * 1e6 * 2) / 4, 1.55);
}

SERIAL_TEST(a_short_mode_never_makes_a_pass_as_large_as_the_block) {
    for (int short_mode = 0; short_mode < 3; short_mode++)
        for (int mode = 0; mode < 3; mode++) {
            box place = box_whole(3, (int64_t[]){5000, 5000, 5000});
            place.extent[short_mode] = 3;
            block x = block_over(TENFOLD_FLOAT64, C_ORDER, &place, NULL);
            pass axes;
            EXPECT(plan_pass(&(pass_request){&x, mode, (int64_t[]){16, 16, 16}, true, 1e8, NULL}, &axes));
            EXPECT_BELOW(axes.bytes, 1e8);
        }
}
