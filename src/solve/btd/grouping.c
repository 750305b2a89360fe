#include "solve/btd/grouping.h"

#include <math.h>

#include "linalg/assignment.h"

static double *cell(matrix a, int64_t row, int64_t column) {
    return matrix_at(a, row, column);
}

static void normalise_rows(matrix a) {
    for (int64_t i = 0; i < a.rows; i++) {
        double squares = matrix_squares(matrix_rows(a, i, 1));
        if (squares > 0) matrix_scale(matrix_rows(a, i, 1), 1 / sqrt(squares));
    }
}

/* Each row is a matrix of slices × columns. Adds, for any two, the cosine between their Gram matrices along an axis.
 * Whitening has made independent spans orthogonal, so this is 0 between the rows of different terms. */
static tenfold_status add_likeness(const engine *cpu, const slices *t, int axis, matrix likeness) {
    const double faintest = 1e-3;
    SCOPED_POOL(scratch);
    int64_t length = t->box.extent[axis];
    int64_t depth = t->box.extent[SLICE_AXIS];
    matrix grams;
    matrix cosines;
    TRY(slices_whiten(&scratch, cpu, t, axis, faintest, NULL));
    TRY(matrix_create(&scratch, t->type, likeness.rows, length * length, &grams));
    for (int64_t i = 0; i < grams.rows; i++) {
        matrix row = matrix_rows(slices_tall(t), i * depth, depth);
        matrix_multiply(1, row, axis == COLUMN_AXIS ? ADJOINT : PLAIN, row, axis == COLUMN_AXIS ? PLAIN : ADJOINT, 0,
                        matrix_over(t->type, length, length, matrix_at(grams, i, 0)));
    }
    normalise_rows(grams);
    TRY(matrix_product(&scratch, grams, PLAIN, grams, ADJOINT, &cosines));
    TRY(matrix_convert(&scratch, cosines, PLAIN, TENFOLD_FLOAT64, &cosines));
    matrix_axpby(1, cosines, 1, likeness);
    return TENFOLD_OK;
}

/* Clusters are named by one of their rows. */
typedef struct clusters {
    int64_t *of_row, *sizes;
    matrix links; /* the total likeness between two clusters */
} clusters;

/* Joins the two with the highest mean likeness, among those that stay within `largest` rows if there are any. */
static void join_closest(const clusters *c, int64_t largest) {
    const double price_of_excess = 4; /* more than any likeness */
    int64_t rows = c->links.rows;
    int64_t keeper = 0;
    int64_t joiner = 0;
    double best = -INFINITY;
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = i + 1; j < rows && c->sizes[i] > 0; j++) {
            if (c->sizes[j] == 0) continue;
            double excess = (double)max64(0, c->sizes[i] + c->sizes[j] - largest);
            double score = *cell(c->links, i, j) / (double)(c->sizes[i] * c->sizes[j]) - price_of_excess * excess;
            if (score <= best) continue;
            best = score;
            keeper = i;
            joiner = j;
        }
    for (int64_t i = 0; i < rows; i++) {
        *cell(c->links, keeper, i) = *cell(c->links, i, keeper) += *cell(c->links, i, joiner);
        if (c->of_row[i] == joiner) c->of_row[i] = keeper;
    }
    c->sizes[keeper] += c->sizes[joiner];
    c->sizes[joiner] = 0;
}

static int64_t largest_at(int64_t count, const int64_t *sizes) {
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (sizes[i] > sizes[best]) best = i;
    return best;
}

/* Pairs the clusters with the terms by size. Each row then goes to the term whose cluster it resembles most and that
 * still has room, which corrects a cluster of the wrong size. Overwrites both lists of sizes. */
static tenfold_status slot_rows(matrix likeness, const clusters *c, int64_t count, int64_t *sizes,
                                int64_t *group_of_row) {
    SCOPED_POOL(scratch);
    int64_t rows = likeness.rows;
    int64_t *group_of_slot = NULL;
    matrix gains;
    TRY(POOL_NEW(&scratch, rows, &group_of_slot));
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, rows, rows, &gains));
    for (int64_t slot = 0; slot < rows;) {
        int64_t group = largest_at(count, sizes);
        int64_t cluster = largest_at(rows, c->sizes);
        for (; sizes[group] > 0; sizes[group]--, slot++) {
            group_of_slot[slot] = group;
            for (int64_t j = 0; j < rows; j++)
                if (c->of_row[j] == cluster)
                    matrix_axpby(1 / (double)c->sizes[cluster], matrix_columns(likeness, j, 1), 1,
                                 matrix_columns(gains, slot, 1));
        }
        c->sizes[cluster] = 0;
    }
    TRY(best_assignment(gains, group_of_row));
    for (int64_t i = 0; i < rows; i++) group_of_row[i] = group_of_slot[group_of_row[i]];
    return TENFOLD_OK;
}

tenfold_status group_rows(const engine *cpu, const slices *t, unsigned shared, int64_t count, const int64_t *sizes,
                          random_key key, int64_t *group_of_row) {
    const double jitter = 0.05;
    SCOPED_POOL(scratch);
    int64_t rows = t->box.extent[ROW_AXIS];
    int64_t *slots = NULL;
    matrix likeness;
    clusters c;
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, rows, rows, &likeness));
    normalise_rows(slices_wide(t));
    if (shared & SHARED_COLUMNS) TRY(add_likeness(cpu, t, COLUMN_AXIS, likeness));
    if (shared & SHARED_SLICES) TRY(add_likeness(cpu, t, SLICE_AXIS, likeness));
    for (int64_t i = 0; shared == (SHARED_COLUMNS | SHARED_SLICES) && i < rows; i++)
        for (int64_t j = 0; j < i; j++)
            *cell(likeness, j, i) = *cell(likeness, i, j) += jitter * random_uniform(key, i * rows + j);

    TRY(POOL_NEW(&scratch, rows, &c.of_row));
    TRY(POOL_NEW(&scratch, rows, &c.sizes));
    TRY(POOL_NEW(&scratch, count, &slots));
    TRY(matrix_clone(&scratch, likeness, &c.links));
    for (int64_t i = 0; i < rows; i++) {
        c.of_row[i] = i;
        c.sizes[i] = 1;
    }
    for (int64_t g = 0; g < count; g++) slots[g] = sizes[g];
    for (int64_t left = rows; left > count; left--) join_closest(&c, sizes[largest_at(count, sizes)]);
    return slot_rows(likeness, &c, count, slots, group_of_row);
}
