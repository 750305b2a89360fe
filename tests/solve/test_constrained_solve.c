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

/* The first parts have 1, 0, 2 and 3 rows, as far as there are parts, and the last has the rest. */
static split rows_in_slivers(pool *owner, int64_t length) {
    split rows = rows_on_the_team(length, 1);
    int64_t *bounds = NULL;
    EXPECT_OK(POOL_NEW(owner, rows.along.size + 1, &bounds));
    for (int part = 1; part < rows.along.size; part++)
        bounds[part] = min64(length, bounds[part - 1] + (int64_t[]){3, 1, 0, 2}[part % 4]);
    bounds[rows.along.size] = length;
    rows.bounds = bounds;
    return rows;
}

enum { MOST_SHORT_ROWS = 17, MOST_ROWS = 401, MOST_COLUMNS = 18 };

/* A problem and its start, the same however the rows are split. */
typedef struct example {
    factor_problem problem;
    factor b, right, pairs;
    matrix grams[MOST_ROWS];
    double ridge[MOST_COLUMNS];
} example;

static example *pose(pool *owner, int trial, split rows, int64_t columns, factor_problem p, bool by_row) {
    tenfold_dtype type = dtype_of(!p.nonneg && trial % 3 == 0, false);
    example *e = NULL;
    EXPECT_OK(POOL_NEW(owner, 1, &e));
    e->b = random_factor(owner, &rows, type, columns, trial);
    e->right = random_factor(owner, &rows, type, columns, 1000 + trial);
    e->pairs = random_factor(owner, &rows, type, pair_index(0, columns), 0);
    for (int64_t r = 0; r < columns; r++) e->ridge[r] = columns > 16 ? 100 : 0.1 * (double)r;
    for (int64_t i = 0; i < (by_row ? rows.length : 1); i++) {
        e->grams[i] = random_gram(owner, type, columns, i);
        if (rows.length > MOST_SHORT_ROWS && i / 8 % 3 == 1) matrix_scale(e->grams[i], 1e-2); /* mostly missing */
    }
    for (int64_t i = 0; by_row && i < e->pairs.local.rows; i++)
        for (int64_t s = 0; s < columns; s++)
            for (int64_t r = 0; r <= s; r++)
                matrix_set(e->pairs.local, i, pair_index(r, s), matrix_get(e->grams[split_start(&rows) + i], r, s));
    p.right = &e->right;
    p.gram = e->grams[0];
    p.row_grams = by_row ? &e->pairs : NULL;
    p.ridge = e->ridge;
    p.precision = dtype_epsilon(type);
    e->problem = p;
    return e;
}

static void solve_and_verify(example *e, int repeats) {
    for (int i = 0; i < repeats; i++) EXPECT_OK(factor_solve_constrained(&e->b, &e->problem));
    EXPECT_BELOW(worst_violation(&e->b, &e->problem, e->grams), 1e-7);
}

TEST(every_combination_reaches_its_minimum) {
    uint64_t state = 5;
    for (int trial = 0; trial < 96; trial++) {
        SCOPED_POOL(scratch);
        int kind = trial / 6;
        factor_problem p = {.nonneg = kind & 1, .l1 = kind & 2 ? 0.3 : 0, .smooth = kind & 4 ? 7 : 0};
        split rows = rows_on_the_team(3 + test_choice(&state, MOST_SHORT_ROWS - 2), trial);
        solve_and_verify(pose(&scratch, trial, rows, 1 + test_choice(&state, 6), p, kind & 8), 1);
    }
}

TEST(many_smooth_columns_reach_it_in_groups) {
    SCOPED_POOL(scratch);
    factor_problem p = {.smooth = 2, .nonneg = true};
    solve_and_verify(pose(&scratch, 1, rows_on_the_team(5, 1), MOST_COLUMNS, p, true), 80);
}

/* One solve need not find all the zeros of a stiff problem, but it must get as far on any processes. */
TEST(a_long_smooth_mode_takes_the_steps_of_one_process_to_its_minimum) {
    for (int trial = 0; trial < 40; trial++) {
        SCOPED_POOL(scratch);
        int kind = trial / 5;
        int64_t length = (int64_t[]){101, MOST_ROWS, 53}[trial % 7 % 3], columns = 1 + trial % 7 % 4;
        factor_problem p = {.nonneg = kind & 1, .l1 = kind & 2 ? 0.3 : 0, .smooth = pow(30, trial % 7 % 4 - 1)};
        split rows = trial % 5 == 4 ? rows_in_slivers(&scratch, length) : rows_on_the_team(length, trial);
        example *shared = pose(&scratch, trial, rows, columns, p, kind & 4);
        example *alone = pose(&scratch, trial, layout_solo(test_team(), 1, &length).modes[0], columns, p, kind & 4);
        EXPECT_OK(factor_solve_constrained(&shared->b, &shared->problem));
        EXPECT_OK(factor_solve_constrained(&alone->b, &alone->problem));
        whole found = whole_of_factor(&scratch, &shared->b), expected = whole_of_factor(&scratch, &alone->b);
        EXPECT_BELOW(whole_distance(&found, &expected), 1e-9);
        solve_and_verify(shared, 2);
    }
}

/* Gauss-Jordan elimination on the normal equations, whose last column is the right-hand side. */
static whole solve_densely(pool *owner, const example *e) {
    whole b = whole_of_factor(owner, &e->right);
    int64_t size = b.size, columns = b.shape[1];
    double complex(*a)[128] = (void *)whole_zeros(owner, 2, (int64_t[]){size, 128}).values;
    for (int64_t j = 0; j < size; j++) {
        int64_t i = j / columns, s = j % columns;
        a[j][size] = b.values[j];
        a[j][j] += e->ridge[s];
        for (int64_t r = 0; r < columns; r++) a[j][i * columns + r] += matrix_get(e->grams[i], r, s);
        for (int k = 0; i + 2 < b.shape[0] && k < 9; k++)
            a[j + k / 3 * columns][j + k % 3 * columns] +=
                e->problem.smooth * (k / 3 == 1 ? -2 : 1) * (k % 3 == 1 ? -2 : 1);
    }
    for (int64_t j = 0; j < size; j++)
        for (int64_t i = 0; i < size; i++) {
            double complex ratio = i == j ? 0 : a[i][j] / a[j][j];
            for (int64_t k = j; k <= size; k++) a[i][k] -= ratio * a[j][k];
        }
    for (int64_t j = 0; j < size; j++) b.values[j] = a[j][size] / a[j][j];
    return b;
}

TEST(a_smooth_mode_in_segments_solves_the_dense_equations) {
    for (int trial = 0; trial < 6; trial++) {
        SCOPED_POOL(scratch);
        int64_t length = trial % 2 ? 41 : 127;
        split rows = trial >= 4 ? rows_in_slivers(&scratch, length) : rows_on_the_team(length, trial);
        example *e = pose(&scratch, trial, rows, 127 / length, (factor_problem){.smooth = pow(10, trial)}, true);
        for (int i = 0; i < 2; i++) EXPECT_OK(factor_solve_constrained(&e->b, &e->problem));
        whole found = whole_of_factor(&scratch, &e->b), expected = solve_densely(&scratch, e);
        EXPECT_BELOW(whole_distance(&found, &expected), 1e-9);
    }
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
