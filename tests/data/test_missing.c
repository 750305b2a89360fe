/* Sums over the observed entries, and the filling of the others, beside their definitions. */
#include <math.h>

#include "data/gaps.h"
#include "model/observed/grams.h"
#include "model/observed/ways.h"
#include "model/planted.h"
#include "support/fixtures.h"

typedef struct gappy {
    whole values;
    dataset *data;
} gappy;

/* Of every 10 runs of `run_length` entries, about `missing` are. */
static gappy make_gappy(pool *owner, int trial, int order, const int64_t *shape, int missing, int run_length) {
    tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
    uint64_t state = trial;
    gappy x = {.values = whole_random(owner, type, order, shape, trial)};
    bool gap = true;
    for (int64_t place = 0; place < x.values.size; place++) {
        if (gap) x.values.values[place] = NAN;
        if (place % run_length == 0) gap = test_choice(&state, 10) < missing;
    }
    x.data = dataset_of_whole(owner, &x.values, type, trial / DTYPE_COUNT % 2, (test_storage)(trial % TEST_STORAGES));
    EXPECT(data_survey(x.data) == (trial % TEST_STORAGES == TEST_DENSE ? TENFOLD_OK : DATA_SURPRISED));
    return x;
}

static model random_model(pool *owner, const gappy *x, model_size size, int seed) {
    model m;
    EXPECT_OK(model_create(owner, &size, x->data->type, &x->data->layout, &m));
    model_randomise(&m, random_stream(seed, "test"));
    return m;
}

static whole naive_grams(pool *owner, const whole *x, const model *m, int mode) {
    int64_t rank = m->size.terms;
    whole grams = whole_zeros(owner, 2, (int64_t[]){x->shape[mode], pair_index(0, rank)}), factors[MAX_ORDER];
    for (int n = 0; n < x->order; n++) factors[n] = whole_of_factor(owner, &m->factors[n]);
    for (int64_t place = 0, index[MAX_ORDER]; place < x->size; place++) {
        whole_index(x, place, index);
        for (int64_t s = 0; !isnan(creal(x->values[place])) && s < rank; s++)
            for (int64_t r = 0; r <= s; r++) {
                double complex product = 1;
                for (int n = 0; n < x->order; n++)
                    if (n != mode)
                        product *=
                            factors[n].values[index[n] * rank + r] * conj(factors[n].values[index[n] * rank + s]);
                grams.values[index[mode] * grams.shape[1] + pair_index(r, s)] += product;
            }
    }
    return grams;
}

static void expect_grams(const gappy *x, const model *m, int mode, const factor *grams) {
    SCOPED_POOL(scratch);
    factor portion;
    EXPECT_OK(factor_clone(&scratch, grams, &portion));
    EXPECT_OK(factor_sum_portion(&portion));
    EXPECT_OK(factor_sum_copies(grams));
    matrix_axpby(-1, grams->local, 1, portion.local);
    EXPECT_BELOW(sqrt(matrix_squares(factor_portion(&portion))), 1e-14 * sqrt(matrix_squares(grams->local)) + 1e-300);
    whole found = whole_of_factor(&scratch, grams), expected = naive_grams(&scratch, &x->values, m, mode);
    EXPECT_BELOW(whole_distance(&found, &expected), 1e-13);
}

TEST(each_row_gets_the_gram_matrix_of_its_observed_entries) {
    const int64_t shapes[][MAX_ORDER] = {{5, 131}, {7, 3, 66}, {2, 3, 2}, {3, 1, 4, 5}, {2, 3, 2, 2, 3}};
    const int orders[] = {2, 3, 3, 4, 5};
    engine *cpu = &test_team()->cpu, usual = *cpu;
    for (int trial = 0; trial < 40; trial++) {
        SCOPED_POOL(scratch);
        int order = orders[trial % 5];
        gappy x =
            make_gappy(&scratch, trial, order, shapes[trial % 5], 1 + trial % 7, trial % 5 < 2 && trial % 3 ? 70 : 1);
        model m =
            random_model(&scratch, &x, (model_size){TENFOLD_CP, trial < 6 ? 12 : 1 + trial % 7, .ranks = NULL}, trial);
        *cpu = (engine){test_kernel(trial), trial == 6 ? 3 : 1};
        for (int n = 0; n < order; n++) {
            factor grams;
            EXPECT_OK(data_observed_grams(&scratch, x.data, &m, n, &grams));
            expect_grams(&x, &m, n, &grams);
        }
    }
    *cpu = usual;
}

typedef struct entry_visit {
    const model *m;
    int mode;
    bool visits_gaps;
    const factor *sums;
} entry_visit;

static tenfold_status visit_entries(const slab *part, void *job) {
    const entry_visit *v = job;
    matrix rows[MAX_ORDER];
    for (int n = 0; n < part->place.order; n++) rows[n] = slab_rows(part, n, &v->m->factors[n]).local;
    matrix sums = slab_rows(part, v->mode, v->sums).local;
    return box_size(&part->place) ? grams_by_entries(part, v->mode, rows, v->visits_gaps, sums) : TENFOLD_OK;
}

/* Whichever way the costs would choose, with more slices and places than are taken at once, and every width of tile. */
TEST(visiting_the_entries_or_the_gaps_gives_the_same_gram_matrices) {
    const int64_t shapes[][MAX_ORDER] = {{3, 263}, {2, 1100}, {37, 2, 31}, {2, 3, 2}, {3, 1, 4, 5}};
    const int orders[] = {2, 2, 3, 3, 4};
    engine *cpu = &test_team()->cpu, usual = *cpu;
    for (int trial = 0; trial < 32; trial++) {
        SCOPED_POOL(scratch);
        int shape = trial < 12 ? trial % 3 : 3 + trial % 2;
        gappy x = make_gappy(&scratch, trial, orders[shape], shapes[shape], 1 + trial % 7, 1);
        model m = random_model(&scratch, &x, (model_size){TENFOLD_CP, 1 + trial, .ranks = NULL}, trial);
        *cpu = (engine){test_kernel(trial), trial == 5 ? 3 : 1};
        for (int n = 0; n < orders[shape]; n++) {
            factor grams;
            EXPECT_OK(factor_create(&scratch, &m.factors[n].rows, m.type, pair_index(0, m.size.terms), &grams));
            entry_visit job = {&m, n, (trial / 4 + n) % 2, &grams};
            EXPECT_OK(slabs_visit(data_slabs(x.data), (pass_wishes){0}, visit_entries, &job));
            expect_grams(&x, &m, n, &grams);
        }
    }
    *cpu = usual;
}

/* The tensor must hold its observed entries, and `gaps` times the model's values in the others. */
static void expect_filling(const gappy *x, const whole *fitted, double gaps) {
    SCOPED_POOL(scratch);
    whole found = whole_of_dataset(&scratch, x->data), expected = whole_of_dataset(&scratch, x->data);
    for (int64_t i = 0; i < found.size; i++)
        if (isnan(creal(x->values.values[i]))) expected.values[i] = gaps * fitted->values[i];
    EXPECT(whole_distance(&found, &x->values) == 0);
    EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(x->data->type));
}

static void measure_and_fill(gappy *x, const model *m, const whole *fitted) {
    double expected = whole_distance(fitted, &x->values);
    for (int fills = 0; fills < 2; fills++) {
        double squares = 0;
        EXPECT_OK(data_residual(x->data, m, fills, &squares));
        EXPECT_BELOW(fabs(sqrt(squares) / x->data->norm / expected - 1), test_tolerance(m->type));
        expect_filling(x, fitted, fills);
    }
    model_scale(m, 3);
    EXPECT_OK(data_fill(x->data, (filling){m, .momentum = 0.25}));
    expect_filling(x, fitted, 0.5);
    EXPECT_OK(data_fill(x->data, (filling){0}));
    expect_filling(x, fitted, 0);
}

TEST(measuring_and_filling_touch_only_the_gaps) {
    engine *cpu = &test_team()->cpu, usual = *cpu;
    /* The second is wide enough for a model's values to be computed on the way, with rows and lanes left over. */
    const int64_t shapes[][3] = {{5, 19, 13}, {37, 11, 53}};
    for (int trial = 0; trial < 64; trial++) {
        SCOPED_POOL(scratch);
        bool is_wide = trial >= 32;
        cpu->kernel = test_kernel(trial / 8);
        gappy x = make_gappy(&scratch, trial, 3, shapes[is_wide], 5, trial % 5 ? 1 : 100);
        const model_size sizes[] = {{TENFOLD_CP, 1 + trial % 5, .ranks = NULL},
                                    {TENFOLD_TUCKER, 1, .ranks = (int64_t[]){2, 3, 4}},
                                    {TENFOLD_BTD, 2, .ranks = (int64_t[]){2, 3, 2, 3, 1, 3}}};
        model_size size = sizes[trial % 3];
        model m = random_model(&scratch, &x, size, trial);
        whole fitted = whole_of_model(&scratch, &m);
        measure_and_fill(&x, &m, &fitted);
    }
    *cpu = usual;
}

TEST(gaps_are_counted_by_slice_and_given_the_mean) {
    for (int trial = 0; trial < 16; trial++) {
        SCOPED_POOL(scratch);
        gappy x =
            make_gappy(&scratch, trial, 2 + trial % 3, (int64_t[]){5, 67, 3, 2}, 1 + trial % 7, trial % 2 ? 1 : 70);
        double counts[4][67] = {0}, sum = 0;
        const double *found = NULL;
        for (int64_t place = 0, index[MAX_ORDER]; place < x.values.size; place++) {
            bool is_gap = isnan(creal(x.values.values[place]));
            whole_index(&x.values, place, index);
            for (int n = 0; n < x.values.order; n++) counts[n][index[n]] += is_gap;
            sum += is_gap ? 0 : creal(x.values.values[place]);
        }
        if (!x.data->missing) continue;
        for (int n = 0; n < x.values.order; n++) {
            EXPECT_OK(gaps_by_slice(x.data, n, &found));
            EXPECT(memcmp(found, counts[n], x.values.shape[n] * sizeof *found) == 0);
        }
        EXPECT_OK(gaps_fill_with_mean(x.data));
        whole filled = whole_of_dataset(&scratch, x.data);
        for (int64_t i = 0; i < filled.size; i++)
            if (isnan(creal(x.values.values[i]))) x.values.values[i] = sum / (double)(filled.size - x.data->missing);
        EXPECT_BELOW(whole_distance(&filled, &x.values), test_tolerance(x.data->type));
    }
}

TEST(gaps_are_scattered_unless_they_come_in_runs) {
    for (int trial = 0; trial < 8; trial++) {
        SCOPED_POOL(scratch);
        gappy x = make_gappy(&scratch, trial, 4, (int64_t[]){23, 1, 19, 29}, 1 + trial / 2, trial % 2 ? 1 : 7);
        bool scattered = false;
        EXPECT_OK(gaps_are_scattered(x.data, &scattered));
        EXPECT(scattered == trial % 2);
    }
}

TEST(a_large_core_is_expanded_in_slabs) {
    const int64_t shape[] = {4, 19, 18, 17, 18}, ranks[] = {3, 18, 17, 17, 17};
    for (int trial = 1; trial < 7; trial += 5) {
        SCOPED_POOL(scratch);
        gappy x = make_gappy(&scratch, trial, 5, shape, 5, 3);
        model m = random_model(&scratch, &x, TUCKER_SIZE(ranks), trial);
        EXPECT(m.core_layout != NULL);
        tensor core = model_core(&m, 0);
        whole fitted = whole_of_tensor(&scratch, &core);
        for (int n = 0; n < 5; n++) {
            whole basis = whole_of_factor(&scratch, &m.factors[n]);
            fitted = whole_mode_product(&scratch, &fitted, n, &basis, false);
        }
        measure_and_fill(&x, &m, &fitted);
    }
}
