/* CP's algebraic start, its default method, core consistency and the suggestion of a rank. */
#include <math.h>

#include "job/request.h"
#include "model/planted.h"
#include "solve/cp/route.h"
#include "study/consistency.h"
#include "study/suggest.h"
#include "support/fixtures.h"

typedef struct planted {
    run *run;
    model truth;
    whole x;
} planted;

/* The run's tensor is the truth's, plus uniform noise. */
static planted plant(pool *owner, int trial, int order, const int64_t *shape, int64_t rank, double noise) {
    tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
    memory_order storage = trial / DTYPE_COUNT % 2;
    planted p = {.x = whole_random(owner, type, order, shape, trial)};
    tensor x = tensor_of_whole(owner, &p.x, type, storage);
    dataset *data = NULL;
    EXPECT_OK(model_create(owner, &CP_SIZE(rank), type, &x.layout, &p.truth));
    model_randomise(&p.truth, random_stream(trial, "truth"));
    whole clean = whole_of_model(owner, &p.truth);
    for (int64_t i = 0; i < clean.size; i++) p.x.values[i] = clean.values[i] + noise * p.x.values[i];
    fill_block(&x.local, &p.x);
    EXPECT_OK(dataset_of_tensor(owner, &x, &data));
    EXPECT_OK(run_create(owner, least_squares(data), NULL, stop_rules_of(NULL), &p.run));
    return p;
}

static void give_plan(pool *owner, const planted *p, const tenfold_options *options) {
    plan *job = NULL;
    request asked = {false, TENFOLD_CP, options, p->truth.type, p->x.order, .shape = p->x.shape};
    EXPECT_OK(POOL_NEW(owner, 1, &job));
    EXPECT_OK(request_plan(owner, &asked, job));
    p->run->plan = job;
    p->run->problem.constraints = job->constraints;
}

static double error_of(const planted *p, const model *m) {
    SCOPED_POOL(scratch);
    whole values = whole_of_model(&scratch, m);
    return whole_distance(&values, &p->x);
}

TEST(the_algebraic_start_is_exact_without_noise) {
    static const struct {
        int order;
        int64_t shape[7];
    } cases[] = {{3, {5, 6, 4}},
                 {3, {2, 4, 7}},
                 {3, {6, 2, 5}},
                 {4, {3, 5, 2, 4}},
                 {5, {2, 1, 4, 5, 2}},
                 {5, {2, 2, 2, 2, 2}},
                 {7, {3, 2, 3, 2, 2, 3, 2}}};
    for (int trial = 0; trial < 2 * COUNT_OF(cases); trial++) {
        SCOPED_POOL(scratch);
        int which = trial % COUNT_OF(cases);
        planted p = plant(&scratch, trial, cases[which].order, cases[which].shape, 4, 0);
        route way;
        give_plan(&scratch, &p, test_options(&scratch, "rank", "4", "method", "als", "init", "algebraic", NULL));
        p.run->rules.max_iterations = 0;
        EXPECT_OK(cp_route(p.run, 4, &way));
        EXPECT_OK(solve_by_route(p.run, &way, 1));
        EXPECT_BELOW(error_of(&p, &p.run->best->model), dtype_is_single(p.truth.type) ? 1e-4 : 1e-11);
    }
}

TEST(the_default_reaches_the_noise_in_a_few_sweeps) {
    for (int trial = 0; trial < 8; trial++) {
        SCOPED_POOL(scratch);
        planted p = plant(&scratch, trial, 3 + trial % 3 / 2, (int64_t[]){17, 13, 15, 2}, 3, 0.05);
        route way;
        give_plan(&scratch, &p, test_options(&scratch, "rank", "3", NULL));
        EXPECT_OK(cp_route(p.run, 3, &way));
        EXPECT_OK(solve_by_route(p.run, &way, 1));
        EXPECT(way.compressed && p.run->best->history.count <= 3);
        EXPECT_BELOW(error_of(&p, &p.run->best->model), error_of(&p, &p.truth));
    }
}

/* From the definition, with the core written out. */
static double naive_consistency(const planted *p) {
    SCOPED_POOL(scratch);
    const model *m = &p->truth;
    int order = m->layout.order;
    int64_t rank = m->size.terms;
    whole factors[MAX_ORDER], core = p->x;
    for (int n = 0; n < order; n++) factors[n] = whole_of_factor(&scratch, &m->factors[n]);
    for (int64_t r = 0; r < rank; r++) {
        double norms[MAX_ORDER] = {0}, weight = 1;
        for (int n = 0; n < order; n++) {
            for (int64_t i = 0; i < factors[n].shape[0]; i++)
                norms[n] = hypot(norms[n], cabs(factors[n].values[i * rank + r]));
            weight *= norms[n];
        }
        for (int n = 0; n < order; n++)
            for (int64_t i = 0; i < factors[n].shape[0]; i++)
                factors[n].values[i * rank + r] *= pow(weight, 1.0 / order) / norms[n];
    }
    for (int n = 0; n < order; n++) {
        whole inverse = whole_zeros(&scratch, 2, (int64_t[]){rank, factors[n].shape[0]});
        EXPECT_OK(
            tenfold_pseudo_inverse(TENFOLD_COMPLEX128, factors[n].shape[0], rank, factors[n].values, inverse.values));
        core = whole_mode_product(&scratch, &core, n, &inverse, false);
    }
    int64_t diagonal_step = (core.size - 1) / max64(1, rank - 1);
    for (int64_t r = 0; r < rank; r++) core.values[r * diagonal_step] -= 1;
    return 100 * (1 - pow(whole_norm(&core), 2) / (double)rank);
}

TEST(core_consistency_is_as_defined_even_above_a_modes_length) {
    for (int trial = 0; trial < 12; trial++) {
        SCOPED_POOL(scratch);
        planted p = plant(&scratch, trial, 2 + trial % 3, (int64_t[]){6, 7, 3, 5}, 1 + trial % 5, 1);
        double percent = 0;
        EXPECT_OK(cp_core_consistency(p.run, &p.truth, &percent));
        EXPECT_BELOW(fabs(percent - naive_consistency(&p)), dtype_is_single(p.truth.type) ? 1e-3 : 1e-9);
    }
}

typedef struct rank_case {
    double errors[5], consistencies[5], agreements[5], target;
    int64_t rank;
    const char *reason;
    int64_t needed; /* the ranks that must be fitted before the rest are hopeless; 6 if they never are */
} rank_case;

SERIAL_TEST(the_suggestion_weighs_the_elbow_the_consistency_and_the_agreement) {
    static const rank_case cases[] = {
        {{0.7, 0.3, 1e-15, 1e-16, 1e-15}, {100, 99, 100, 100, 10}, {1, 1, 1, 1, 1}, 0, 3, "vanishes", 5},
        {{0.7, 0.3, 0.1, 0.0996, 0.0992}, {100, 99, 100, 95, 90}, {1, 1, 1, 1, 1}, 0, 3, "on noise", 5},
        {{0.7, 0.3, 0.1, 0.0996, 0.0992}, {100, 99, 40, 20, 0}, {1, 1, 1, 1, 1}, 0, 3, "consistency is low", 5},
        {{0.7, 0.1, 0.2, 0.0996, 0.0992}, {100, 99, 90, 95, 90}, {1, 1, 1, 1, 1}, 0, 2, "on noise", 4},
        {{0.7, 0.3, 0.2, 0.15, 0.12}, {100, 99, 90, 30, -50}, {1, 1, 1, 0.8, 1}, 0, 3, "clearly lowers", 6},
        {{0.7, 0.45, 0.3, 0.26, 0.22}, {100, 99, 90, 90, -50}, {1, 1, 1, 0.7, 1}, 0, 3, "clearly lowers", 6},
        {{0.9, 0.8, 0.7, 0.6, 0.5}, {100, 99, 99, 99, 99}, {0, 1, 0.6, 0.7, 0.8}, 0, 5, "--max-rank", 6},
        {{0.7, 0.3, 0.296, 0.292, 0.288}, {100, 99, 95, 95, 95}, {1, 1, 1, 1, 1}, 0, 2, "elbow there", 4},
        {{0.6, 0.36, 0.025, 0.021, 0.017}, {100, 100, 100, 92, -9}, {1, 1, 1, 1, 0.7}, 0, 3, "elbow there", 6},
        {{0.6, 0.36, 0.025, 0.021, 0.017}, {100, 100, 100, -9, -9}, {1, 1, 1, 0.7, 0.7}, 0, 3, "elbow there", 5},
        {{0.7, 0.5, 0.3, 0.2, 0.1}, {100, 99, 99, 99, 99}, {NAN, NAN, NAN, NAN, NAN}, 0, 5, "--max-rank", 6},
        {{0.7, 0.5, 0.3, 0.2, 0.1}, {100, 99, 99, 99, 99}, {1, 1, 1, 1, 1}, 0.35, 3, "--target-error", 5},
        {{0.996, 0.992, 0.988, 0.984, 0.98}, {100, 99, 95, 95, 90}, {1, 1, 1, 1, 1}, 0, 1, "no rank", 3},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const rank_case *c = &cases[i];
        rank_signs rows[5];
        for (int k = 0; k < 5; k++) rows[k] = (rank_signs){c->errors[k], c->consistencies[k], c->agreements[k]};
        rank_evidence table = {3, (int64_t[]){30, 30, 30}, 27000, 1e-11, c->target, 5, rows};
        label reason;
        int64_t rank = suggest_rank(&table, &reason, &(bool){false});
        for (table.count = 0; table.count <= 5 && !higher_ranks_are_hopeless(&table);) table.count++;
        ck_assert_msg(rank == c->rank && strstr(reason.text, c->reason) && table.count == c->needed,
                      "case %d: %d of %d, %s", i, (int)rank, (int)table.count, reason.text);
    }
}
