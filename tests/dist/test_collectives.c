#include "dist/collectives.h"
#include "support/fixtures.h"

TEST(sums_and_broadcasts_longer_than_a_piece_arrive_whole) {
    SCOPED_POOL(memory);
    const group *all = &test_team()->all;
    int64_t count = PIECE_BYTES / sizeof(float) + 5;
    float *values = NULL;
    bool right = true;
    EXPECT_OK(POOL_NEW(&memory, count, &values));
    for (int64_t i = 0; i < count; i++) values[i] = (float)(i % 1000 + 2 * all->rank);
    EXPECT_OK(group_sum_to(all, all->size - 1, matrix_over(TENFOLD_FLOAT32, 1, count, values)));
    EXPECT_OK(group_broadcast(all, all->size - 1, count * (int64_t)sizeof *values, values));
    for (int64_t i = 0; i < count; i++) right &= values[i] == (float)((i % 1000 + all->size - 1) * all->size);
    EXPECT(right);
}

TEST(a_triangle_is_summed_in_its_place) {
    const group *all = &test_team()->all;
    for (int64_t n = 0; n <= 7; n++) {
        SCOPED_POOL(memory);
        matrix square;
        bool right = true;
        EXPECT_OK(matrix_create(&memory, TENFOLD_COMPLEX128, n, n, &square));
        for (int64_t k = 0; k < n * n; k++) matrix_set(square, k / n, k % n, CMPLX(k, 2 * all->rank));
        EXPECT_OK(group_sum_triangle_to(all, all->size - 1, square));
        for (int64_t k = 0; k < n * n && all->rank == all->size - 1; k++)
            right &= k / n > k % n || matrix_get(square, k / n, k % n) == all->size * CMPLX(k, all->size - 1);
        EXPECT(right);
    }
}

TEST(a_scattered_sum_deals_out_the_columns_and_pads_the_last) {
    static const int64_t sizes[][2] = {{0, 3}, {1, 1}, {5, 13}, {70001, 9}, {2, 300007}};
    const group *all = &test_team()->all;
    for (int trial = 0; trial < COUNT_OF(sizes); trial++) {
        SCOPED_POOL(memory);
        int64_t rows = sizes[trial][0], columns = sizes[trial][1], width = ceil_div(columns, all->size);
        matrix terms;
        matrix own;
        bool right = true;
        EXPECT_OK(matrix_create(&memory, TENFOLD_COMPLEX128, rows, columns, &terms));
        EXPECT_OK(matrix_create(&memory, TENFOLD_COMPLEX128, rows, width, &own));
        for (int64_t k = 0; k < rows * columns; k++)
            matrix_set(terms, k / columns, k % columns, CMPLX(k, 2 * all->rank));
        EXPECT_OK(group_scatter_sum(all, rows, terms, own));
        for (int64_t k = 0; k < rows * width; k++) {
            int64_t i = k / width, j = all->rank * width + k % width;
            double complex sum = j < columns ? all->size * CMPLX(i * columns + j, all->size - 1) : 0;
            right &= matrix_get(own, i, k % width) == sum;
        }
        EXPECT(right);
    }
}

TEST(several_summands_share_a_message) {
    team *crew = test_team();
    double size = crew->all.size;
    for (int64_t n = 0; n <= 7; n++) {
        SCOPED_POOL(memory);
        double numbers[] = {1, 2 * crew->all.rank};
        matrix square;
        bool right = true;
        EXPECT_OK(matrix_create(&memory, TENFOLD_COMPLEX128, n, n, &square));
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++) matrix_set(square, i, j, CMPLX(i * n + j, j - i));
        EXPECT_OK(team_sum(crew, 2, (summand[]){{square, true}, summand_of_numbers(2, numbers)}));
        for (int64_t i = 0; i < n; i++)
            for (int64_t j = 0; j < n; j++)
                right &= matrix_get(square, i, j) == size * CMPLX(min64(i, j) * n + max64(i, j), j - i);
        EXPECT(right && numbers[0] == size && numbers[1] == size * (size - 1));
    }
}

static tenfold_status fail_in_round(team *crew, int failing, int round) {
    for (int i = 0; i < 3; i++) {
        double value = 1;
        if (i == round && crew->all.rank >= failing) return INVALID("process %d gave up", crew->all.rank);
        TRY(team_total(crew, 1, &value));
    }
    return TENFOLD_OK;
}

TEST(the_lowest_failure_reaches_every_process_and_the_team_works_on) {
    team *crew = test_team();
    for (int failing = 0; failing < crew->all.size; failing++) {
        char cause[] = "process ? gave up";
        double count = 1;
        cause[8] = (char)('0' + failing);
        EXPECT_REFUSED(team_conclude(crew, fail_in_round(crew, failing, failing % 3)),
                       failing < 10 ? cause : "gave up");
        EXPECT_OK(team_total(crew, 1, &count));
        EXPECT(count == crew->all.size);
    }
}
