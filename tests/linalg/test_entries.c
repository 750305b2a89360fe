/* Lists of entries on one process: their order, and their products with factors, on every kernel. */
#include <math.h>

#include "linalg/entry_products.h"
#include "linalg/entry_sort.h"
#include "support/fixtures.h"

/* Small integers make every sum exact, in any order and either precision. */
static double complex draw_number(uint64_t *state, tenfold_dtype type) {
    double real = test_choice(state, 5) - 2;
    return dtype_is_complex(type) ? CMPLX(real, test_choice(state, 5) - 2) : real;
}

/* Half of the indices crowd into the first three. */
static entry_list draw_list(pool *owner, uint64_t *state, tenfold_dtype type, const box *place, int64_t count) {
    entry_store *store = NULL;
    EXPECT_OK(entry_store_create(owner, type, place, count, &store));
    for (int64_t i = 0; i < count; i++) {
        int64_t index[MAX_ORDER];
        for (int n = 0; n < place->order; n++)
            index[n] = place->start[n] + test_choice(state, i % 2 ? place->extent[n] : min64(3, place->extent[n]));
        entries_append(&store->list, index, draw_number(state, type));
    }
    return store->list;
}

static matrix draw_matrix(pool *owner, uint64_t *state, tenfold_dtype type, int64_t rows, int64_t columns) {
    matrix a;
    EXPECT_OK(matrix_create(owner, dtype_wide(type), rows, columns, &a));
    for (int64_t i = 0; i < rows * columns; i++) matrix_set(a, i / columns, i % columns, draw_number(state, type));
    return a;
}

typedef struct product_case {
    engine cpu;
    entry_list list;
    term_factors with;
    int64_t ranks[2 * MAX_ORDER];
    int mode;
} product_case;

static void draw_case(pool *owner, uint64_t trial, bool has_cores, product_case *c) {
    uint64_t state = trial;
    tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
    box place = {.order = 2 + (int)test_choice(&state, has_cores ? 3 : 4)};
    bool is_long = trial % 5 == 0; /* enough for threads, and for factors that are prefetched */
    for (int n = 0; n < place.order; n++) {
        place.start[n] = test_choice(&state, 9);
        place.extent[n] = 1 + test_choice(&state, is_long && n == 1 ? 30000 : 23);
    }
    c->cpu = (engine){test_kernel((int)(trial / DTYPE_COUNT)), 1 + (int)test_choice(&state, 4)};
    c->mode = (int)test_choice(&state, place.order);
    c->list = draw_list(owner, &state, type, &place, is_long ? 12007 : test_choice(&state, 40));
    c->list.fibres = 1U << test_choice(&state, place.order + 1) & every_mode(place.order);
    EXPECT_OK(entries_sort(&c->list, every_mode(place.order), c->cpu.threads));
    EXPECT_OK(entries_find_reach(owner, &c->list));
    c->with =
        (term_factors){.terms = 1 + test_choice(&state, has_cores ? 2 : 37), .ranks = has_cores ? c->ranks : NULL};
    for (int n = 0; n < place.order; n++) {
        int64_t columns = has_cores ? 0 : c->with.terms;
        for (int64_t term = 0; has_cores && term < c->with.terms; term++)
            columns += c->ranks[term * place.order + n] = 1 + test_choice(&state, n == place.order - 1 ? 19 : 3);
        c->with.of_mode[n] = draw_matrix(owner, &state, type, place.extent[n], columns);
    }
}

/* One column of an entry's row of the Khatri-Rao product, or of the terms' Kronecker products side by side. */
static double complex naive_product(const product_case *c, int64_t entry, int64_t column) {
    int order = c->list.box.order;
    int64_t first[MAX_ORDER] = {0};
    const int64_t *ranks = c->with.ranks;
    double complex product = 1;
    for (; ranks && column >= size_product(order, ranks) / ranks[c->mode]; ranks += order) {
        column -= size_product(order, ranks) / ranks[c->mode];
        for (int n = 0; n < order; n++) first[n] += ranks[n];
    }
    for (int n = order - 1; n >= 0; n--) {
        if (n == c->mode) continue;
        product *=
            matrix_get(c->with.of_mode[n], c->list.index[n][entry], ranks ? first[n] + column % ranks[n] : column);
        if (ranks) column /= ranks[n];
    }
    return product;
}

static void take_away(matrix a, int64_t row, int64_t column, double complex value) {
    matrix_set(a, row, column, matrix_get(a, row, column) - value);
}

SERIAL_TEST(contractions_and_expansions_follow_their_definitions) {
    for (uint64_t trial = 0; trial < 72; trial++) {
        SCOPED_POOL(scratch);
        product_case c;
        matrix result;
        entry_list expanded;
        uint64_t state = trial;
        draw_case(&scratch, trial, trial >= 36, &c);
        int64_t rows = c.list.box.extent[c.mode], columns = contracted_columns(&c.with, c.list.box.order, c.mode);
        matrix given = draw_matrix(&scratch, &state, c.list.type, rows, columns);
        EXPECT_OK(matrix_clone(&scratch, given, &result));
        EXPECT_OK(entries_with_zeros(&scratch, &c.list, &expanded));
        EXPECT_OK(entries_contract(&c.cpu, &c.list, &c.with, c.mode, result));
        EXPECT_OK(entries_expand(&c.cpu, &expanded, &c.with, c.mode, given));
        for (int64_t i = 0; i < c.list.count; i++)
            for (int64_t j = 0, row = c.list.index[c.mode][i]; j < columns; j++) {
                double complex z = naive_product(&c, i, j);
                take_away(result, row, j, entries_value(&c.list, i) * conj(z));
                take_away(entry_values(&expanded), 0, i, matrix_get(given, row, j) * z);
            }
        matrix_axpby(-1, given, 1, result);
        EXPECT(matrix_squares(result) == 0 && matrix_squares(entry_values(&expanded)) == 0);
    }
}

SERIAL_TEST(each_slice_gets_the_gram_matrix_of_its_entries) {
    for (uint64_t trial = 0; trial < 24; trial++) {
        SCOPED_POOL(scratch);
        product_case c;
        matrix sums;
        draw_case(&scratch, trial, false, &c);
        int64_t rank = c.with.terms = min64(c.with.terms, c.list.count > 100 ? 5 : 21);
        for (int n = 0; n < c.list.box.order; n++) c.with.of_mode[n] = matrix_columns(c.with.of_mode[n], 0, rank);
        EXPECT_OK(
            matrix_create(&scratch, dtype_wide(c.list.type), c.list.box.extent[c.mode], rank * (rank + 1) / 2, &sums));
        EXPECT_OK(entries_add_grams(&c.cpu, &c.list, &c.with, c.mode, sums));
        for (int64_t i = 0; i < c.list.count; i++)
            for (int64_t s = 0, pair = 0; s < rank; s++)
                for (int64_t r = 0; r <= s; r++)
                    take_away(sums, c.list.index[c.mode][i], pair++,
                              naive_product(&c, i, r) * conj(naive_product(&c, i, s)));
        EXPECT(matrix_squares(sums) == 0);
    }
}

/* Sums of values under a weight that tells places apart, modulo 2⁶⁴. */
static uint64_t weighed_sum(const entry_list *list) {
    uint64_t sum = 0;
    for (int64_t i = 0; i < list->count; i++) {
        uint64_t weight = 1;
        for (int n = 0; n < list->box.order; n++) weight = (weight ^ list->index[n][i]) * 0x9e3779b97f4a7c15U + n;
        sum += weight * (int64_t)creal(entries_value(list, i));
    }
    return sum;
}

SERIAL_TEST(sorting_brings_repeats_together_for_any_number_of_places) {
    static const int64_t lengths[] = {1, 2, 7, 300, 70001, INT32_MAX};
    for (uint64_t trial = 0; trial < 40; trial++) {
        SCOPED_POOL(scratch);
        uint64_t state = trial;
        box place = {.order = 1 + (int)test_choice(&state, 6)};
        for (int n = 0; n < place.order; n++) place.extent[n] = lengths[test_choice(&state, COUNT_OF(lengths))];
        entry_list list = draw_list(&scratch, &state, trial % DTYPE_COUNT, &place, test_choice(&state, 900));
        uint64_t before = weighed_sum(&list);
        int64_t repeats = 0;
        EXPECT_OK(entries_choose_fibres(&list));
        EXPECT_OK(entries_sort(&list, every_mode(place.order), 1 + (int)(trial % 3)));
        entries_add_repeats(&list);
        for (int64_t a = 0; a < list.count; a++)
            for (int64_t b = 0; b < a; b++) {
                int n = 0;
                while (n < place.order && list.index[n][a] == list.index[n][b]) n++;
                repeats += n == place.order;
            }
        EXPECT(repeats == 0 && entries_find_repeat(&list) < 0 && weighed_sum(&list) == before);
    }
}
