/* A factor's constrained problem is convex, so the conditions for a minimum prove the answer. */
#include <math.h>

#include "solve/constraints/factor_problem.h"
#include "support/fixtures.h"

static factor random_factor(pool *owner, const split *rows, tenfold_dtype type, int64_t columns, int seed) {
    factor a;
    EXPECT_OK(factor_create(owner, rows, type, columns, &a));
    factor_randomise(&a, random_stream(seed, "test"));
    return a;
}

/* Row i's matrix, from columns that are far from orthogonal. */
static matrix random_gram(pool *owner, tenfold_dtype type, int64_t columns, int64_t row) {
    whole z = whole_random(owner, type, 2, (int64_t[]){columns + 3, columns}, 100 + row);
    matrix gram = {0};
    ck_assert(matrix_create(owner, type, columns, columns, &gram) == TENFOLD_OK);
    for (int64_t k = 0; k < z.shape[0]; k++)
        for (int64_t r = 0; r < columns; r++)
            for (int64_t s = 0; s < columns; s++)
                matrix_set(gram, r, s,
                           matrix_get(gram, r, s) +
                               (z.values[k * columns + r] + 2) * conj(z.values[k * columns + s] + 2));
    return gram;
}

static double complex bend(const whole *b, int64_t i, int64_t r) {
    int64_t columns = b->shape[1];
    if (i < 0 || i + 2 >= b->shape[0]) return 0;
    return b->values[i * columns + r] - 2 * b->values[(i + 1) * columns + r] + b->values[(i + 2) * columns + r];
}

static double violation(double complex entry, double complex slope, const factor_problem *p) {
    if (p->nonneg && creal(entry) < 0) return INFINITY;
    if (entry != 0) return cabs(slope + p->l1 * entry / cabs(entry));
    return fmax(0, (p->nonneg ? -creal(slope) : cabs(slope)) - p->l1);
}

static double worst_violation(const factor *solution, const factor_problem *p, const matrix *grams) {
    SCOPED_POOL(scratch);
    whole b = whole_of_factor(&scratch, solution), m = whole_of_factor(&scratch, p->right);
    int64_t columns = b.shape[1];
    double worst = 0;
    for (int64_t place = 0; place < b.size; place++) {
        int64_t i = place / columns, s = place % columns;
        double complex slope = p->ridge[s] * b.values[place] - m.values[place];
        for (int64_t r = 0; r < columns; r++)
            slope += b.values[i * columns + r] * matrix_get(grams[p->row_grams ? i : 0], r, s);
        slope += p->smooth * (bend(&b, i, s) - 2 * bend(&b, i - 1, s) + bend(&b, i - 2, s));
        worst = fmax(worst, violation(b.values[place], slope, p));
    }
    return worst;
}

static split rows_on_the_team(int64_t length, int trial) {
    layout on;
    int64_t size = test_team()->all.size;
    int64_t across = trial % 2 ? 1 : (size == 4 ? 2 : size);
    EXPECT_OK(layout_on_grid(test_team(), 2, (int64_t[]){length, size}, (int64_t[]){size / across, across}, &on));
    return on.modes[0];
}

enum { MOST_ROWS = 17, MOST_COLUMNS = 18 };

static void solve_and_verify(int trial, int64_t length, int64_t columns, factor_problem p, bool by_row, int repeats) {
    SCOPED_POOL(scratch);
    tenfold_dtype type = dtype_of(!p.nonneg && trial % 3 == 0, false);
    split rows = rows_on_the_team(length, trial);
    factor b = random_factor(&scratch, &rows, type, columns, trial);
    factor right = random_factor(&scratch, &rows, type, columns, 1000 + trial);
    factor pairs = random_factor(&scratch, &rows, type, pair_index(0, columns), 0);
    matrix grams[MOST_ROWS];
    double ridge[MOST_COLUMNS];
    for (int64_t r = 0; r < columns; r++) ridge[r] = repeats > 1 ? 100 : 0.1 * (double)r;
    for (int64_t i = 0; i < length; i++) grams[i] = random_gram(&scratch, type, columns, i);
    for (int64_t i = 0; i < pairs.local.rows; i++)
        for (int64_t s = 0; s < columns; s++)
            for (int64_t r = 0; r <= s; r++)
                matrix_set(pairs.local, i, pair_index(r, s), matrix_get(grams[split_start(&rows) + i], r, s));
    p.right = &right;
    p.gram = grams[0];
    p.row_grams = by_row ? &pairs : NULL;
    p.ridge = ridge;
    p.precision = dtype_epsilon(type);
    for (int i = 0; i < repeats; i++) EXPECT_OK(factor_solve_constrained(&b, &p));
    EXPECT_BELOW(worst_violation(&b, &p, grams), 1e-7);
}

TEST(every_combination_reaches_its_minimum) {
    uint64_t state = 5;
    for (int trial = 0; trial < 96; trial++) {
        int kind = trial / 6;
        factor_problem p = {.nonneg = kind & 1, .l1 = kind & 2 ? 0.3 : 0, .smooth = kind & 4 ? 7 : 0};
        int64_t length = 3 + test_choice(&state, MOST_ROWS - 2);
        solve_and_verify(trial, length, 1 + test_choice(&state, 6), p, kind & 8, 1);
    }
}

TEST(many_smooth_columns_reach_it_in_groups) {
    solve_and_verify(1, 5, MOST_COLUMNS, (factor_problem){.smooth = 2, .nonneg = true}, true, 80);
}

TEST(a_singular_gram_matrix_leaves_a_finite_minimum) {
    SCOPED_POOL(scratch);
    split rows = rows_on_the_team(9, 1);
    factor b = random_factor(&scratch, &rows, TENFOLD_FLOAT64, 3, 1);
    factor right = random_factor(&scratch, &rows, TENFOLD_FLOAT64, 3, 2);
    matrix ones = random_gram(&scratch, TENFOLD_FLOAT64, 3, 0);
    matrix_fill(ones, 1);
    matrix_fill(right.local, 2);
    factor_problem p = {.right = &right, .gram = ones, .ridge = (double[3]){0}, .nonneg = true, .precision = 0x1p-52};
    EXPECT_OK(factor_solve_constrained(&b, &p));
    EXPECT_BELOW(worst_violation(&b, &p, &ones), 1e-9);
}

TEST(roughness_crosses_the_borders_of_blocks) {
    for (int trial = 0; trial < 12; trial++) {
        SCOPED_POOL(scratch);
        split rows = rows_on_the_team(3 + trial, trial);
        factor a = random_factor(&scratch, &rows, dtype_of(trial % 3 == 0, false), 2, trial);
        whole all = whole_of_factor(&scratch, &a);
        double found[2], expected = 0;
        EXPECT_OK(factor_roughness(&a, found));
        for (int64_t i = 0; i < rows.length; i++) expected += pow(cabs(bend(&all, i, 1)), 2);
        EXPECT_BELOW(fabs(found[1] - expected), 1e-13 * expected);
    }
}
