/* Coded tensors give back their levels exactly, and quantised bases are orthonormal. */
#include <math.h>

#include "coding/basis.h"
#include "coding/coded.h"
#include "coding/levels.h"
#include "support/fixtures.h"

/* Mostly zeros, or magnitudes of every size up to the limit. */
static whole random_levels(pool *owner, tenfold_dtype type, const box *shape, uint64_t *state) {
    whole levels = whole_random(owner, type, shape->order, shape->extent, (uint64_t)test_choice(state, 1000));
    int64_t octaves = (int64_t[]){1, 4, 20, 61}[test_choice(state, 4)];
    int64_t rarity = (int64_t[]){1, 3, 200}[test_choice(state, 3)];
    for (int64_t i = 0; i < levels.size; i++) {
        double size = test_choice(state, rarity) == 0 ? ldexp(1, 1 + (int)test_choice(state, octaves)) : 0;
        levels.values[i] = CMPLX(trunc(size * creal(levels.values[i])), trunc(size * cimag(levels.values[i])));
    }
    return levels;
}

TEST(levels_come_back_exactly_in_any_slice) {
    uint64_t state = 17;
    for (int trial = 0; trial < 40; trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = trial % 3 ? TENFOLD_FLOAT64 : TENFOLD_COMPLEX128;
        box shape = {.order = 1 + trial % 4};
        range ranges[MAX_ORDER];
        int64_t counts[MAX_ORDER];
        for (int n = 0; n < shape.order; n++) {
            shape.extent[n] = (int64_t[]){1, 2, 7, 17, 41}[test_choice(&state, shape.order < 4 ? 5 : 4)];
            int64_t step = (int64_t[]){1, -1, 3}[test_choice(&state, 3)];
            counts[n] = ceil_div(shape.extent[n], step < 0 ? 1 : step);
            ranges[n] = (range){step < 0 ? shape.extent[n] - 1 : 0, step, counts[n]};
        }
        whole levels = random_levels(&scratch, type, &shape, &state);
        tensor x = tensor_of_whole(&scratch, &levels, type, trial % 2 ? C_ORDER : FORTRAN_ORDER);
        coded_builder builder = {.memory = &scratch};
        coded *c = NULL;
        EXPECT_OK(coded_add_block(&builder, 2, &x.local));
        EXPECT_OK(
            coded_finish(&scratch, test_team(), &(coded_header){type, shape, quantiser_plain(1), 0}, &builder, &c));
        EXPECT_OK(coded_verify(c));
        whole found = whole_zeros(&scratch, shape.order, counts);
        tensor part = tensor_of_whole(&scratch, &found, type, C_ORDER);
        selection slice = selection_of_ranges(shape.order, ranges);
        EXPECT_OK(coded_copy(c, &slice, &part.local));
        found = whole_of_tensor(&scratch, &part);
        bool is_same = true;
        for (int64_t i = 0, index[MAX_ORDER]; i < found.size; i++) {
            int64_t place = 0;
            whole_index(&found, i, index);
            for (int n = 0; n < shape.order; n++)
                place = place * shape.extent[n] + ranges[n].start + index[n] * ranges[n].step;
            is_same &= found.values[i] == levels.values[place];
        }
        EXPECT(is_same);
    }
}

SERIAL_TEST(a_geometric_source_costs_little_more_than_its_entropy) {
    enum { SIDE = 60 };
    for (int trial = 0; trial < 8; trial++) {
        SCOPED_POOL(scratch);
        double mean = 0.01 * pow(4, trial);
        box shape = {3, .extent = {SIDE, SIDE, SIDE}};
        double ratio = mean / (1 + mean);
        double entropy = (1 + mean) * log2(1 + mean) - mean * log2(mean) + ratio; /* and a sign */
        block levels;
        int64_t count = 0;
        uint32_t *words = NULL;
        EXPECT_OK(block_create(&scratch, TENFOLD_FLOAT64, C_ORDER, &shape, &levels));
        for (int64_t i = 0; i < box_size(&shape); i++)
            ((double *)levels.data)[i] = floor(log(random_uniform(random_stream(0, "levels"), i)) / log(ratio));
        EXPECT_OK(levels_encode(&scratch, &levels, NULL, &count, &words));
        EXPECT_BELOW(32.0 * (double)count / (double)box_size(&shape) / entropy, 1.04);
    }
}

SERIAL_TEST(a_quantised_basis_is_orthonormal_and_near) {
    static const int64_t sizes[][2] = {{1, 1}, {1, 9}, {5, 5}, {33, 33}, {70, 101}};
    for (int trial = 0; trial < 4 * COUNT_OF(sizes); trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = trial % 2 ? TENFOLD_FLOAT64 : TENFOLD_COMPLEX128;
        int64_t rank = sizes[trial / 4][0], length = sizes[trial / 4][1];
        double step = trial % 4 < 2 ? 1e-6 : 0.3, steps[70];
        matrix given, waves, levels, found, products;
        for (int64_t j = 0; j < rank; j++) steps[j] = step;
        EXPECT_OK(matrix_create(&scratch, type, rank, length, &levels));
        EXPECT_OK(matrix_create(&scratch, type, rank, length, &given));
        matrix_randomise(levels, random_stream(trial, "basis"), 0);
        EXPECT_OK(basis_from_levels(levels, given));
        EXPECT_OK(cosine_transform(&scratch, given, false, &waves));
        EXPECT_OK(basis_quantise(waves, steps, levels));
        EXPECT_OK(basis_from_levels(levels, waves));
        EXPECT_OK(cosine_transform(&scratch, waves, true, &found));
        EXPECT_OK(matrix_product(&scratch, found, PLAIN, found, ADJOINT, &products));
        matrix_add_to_diagonal(products, -1);
        EXPECT_BELOW(sqrt(matrix_squares(products)), 1e-13);
        for (int64_t j = 0; j < rank; j++)
            EXPECT_BELOW(1 - cabs(matrix_inner(matrix_rows(found, j, 1), matrix_rows(given, j, 1))),
                         (double)length * step * step);
    }
}
