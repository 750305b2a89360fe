#include <math.h>

#include "model/planted.h"
#include "support/fixtures.h"
#include "tensor/tree.h"
#include "tensor/tree_plan.h"

/* For each term, the unfolding of X times the adjoints of the term's other factors. */
static whole naive_contraction(pool *owner, const whole *x, const model *m, int mode, int64_t columns) {
    whole result = whole_zeros(owner, 2, (int64_t[]){x->shape[mode], columns});
    for (int64_t term = 0, first = 0; term < m->size.terms; term++) {
        SCOPED_POOL(scratch);
        whole part = *x;
        for (int n = 0; n < x->order; n++) {
            factor own = model_term_factor(m, term, n);
            whole a = whole_of_factor(&scratch, &own);
            if (n != mode) part = whole_mode_product(&scratch, &part, n, &a, true);
        }
        int64_t right = size_product(x->order - mode - 1, part.shape + mode + 1), length = x->shape[mode];
        for (int64_t i = 0; i < part.size; i++)
            result.values[i / right % length * columns + first + i / right / length * right + i % right] =
                part.values[i];
        first += part.size / length;
    }
    return result;
}

static void expect_contraction(tree *t, const whole *x, const model *m, int mode) {
    SCOPED_POOL(scratch);
    factor result;
    EXPECT_OK(factor_create(&scratch, &m->layout.modes[mode], m->type, tree_result_columns(t, mode), &result));
    EXPECT_OK(tree_contract(t, mode, &result));
    whole found = whole_of_factor(&scratch, &result);
    whole expected = naive_contraction(&scratch, x, m, mode, result.local.columns);
    EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(m->type));
}

/* Sweeps that change each factor in turn, then modes at random with or without a change. */
static void exercise(uint64_t trial, int order, const int64_t *shape, const model_size *size) {
    SCOPED_POOL(memory);
    tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
    whole values = whole_random(&memory, type, order, shape, trial);
    tensor x = tensor_of_whole(&memory, &values, type, trial / DTYPE_COUNT % 2);
    random_key key = random_stream((int64_t)trial, "tree");
    model m;
    tree *t = NULL;
    EXPECT_OK(model_create(&memory, size, type, &x.layout, &m));
    EXPECT_OK(tree_create(&memory, &x, &t));
    model_randomise(&m, key);
    tree_use(t, m.factors, size->terms, size->ranks);
    for (int step = 0; step < 2 * order + 3; step++) {
        int mode = step < 2 * order ? step % order : (int)test_choice(&trial, order);
        expect_contraction(t, &values, &m, mode);
        if (step >= 2 * order && test_choice(&trial, 2)) continue;
        factor_randomise(&m.factors[mode], random_branch(key, 100 + step));
        tree_factor_changed(t, mode);
    }
}

TEST(mttkrps_stay_right_as_the_factors_change) {
    for (uint64_t trial = 0; trial < 14; trial++) {
        uint64_t state = trial;
        int64_t shape[MAX_ORDER];
        int order = 2 + (int)(trial % 7);
        for (int n = 0; n < order; n++) shape[n] = 1 + test_choice(&state, order > 4 ? 3 : 8);
        exercise(trial, order, shape, &(model_size){TENFOLD_CP, 1 + test_choice(&state, 3), NULL});
    }
}

TEST(each_block_term_meets_only_its_own_columns) {
    for (uint64_t trial = 0; trial < 9; trial++) {
        uint64_t state = trial;
        int64_t shape[MAX_ORDER], ranks[3 * MAX_ORDER];
        int order = 2 + (int)(trial % 3);
        for (int n = 0; n < order; n++) shape[n] = 3 + test_choice(&state, 4);
        for (int i = 0; i < 3 * order; i++) ranks[i] = 1 + test_choice(&state, 3);
        exercise(trial, order, shape, &(model_size){TENFOLD_BTD, 1 + (int64_t)trial / 3, ranks});
    }
}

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
    EXPECT_OK(model_create(&memory, &(model_size){TENFOLD_CP, RANK, NULL}, x.local.type, &x.layout, &m));
    EXPECT_OK(tree_create(&memory, &x, &t));
    model_randomise(&m, random_stream(0, "tree"));
    tree_use(t, m.factors, RANK, NULL);
    EXPECT_OK(factor_create(&memory, &x.layout.modes[1], m.type, RANK, &result));
    EXPECT_OK(tree_contract(t, 1, &result));
    m.size.terms = 2;
    factor leading = factor_columns(&result, 0, 2);
    whole found = whole_of_factor(&memory, &leading), expected = naive_contraction(&memory, &values, &m, 1, 2);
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
    EXPECT_OK(model_create(&memory, &(model_size){TENFOLD_CP, 2, NULL}, x.local.type, &on, &m));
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
