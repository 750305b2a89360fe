/* The derivatives of CP and block terms against finite differences, and conjugate gradients against their system. */
#include <math.h>

#include "api/handles.h"
#include "model/planted.h"
#include "solve/btd/methods.h"
#include "solve/cp/gradient.h"
#include "solve/optimise/conjugate_gradients.h"
#include "support/fixtures.h"

typedef struct setting {
    whole x;
    fit fit;
    objective goal;
    unknowns u, v, result;
} setting;

static void randomise(const unknowns *a, const char *purpose) {
    for (int64_t k = 0; k < a->count; k++) factor_randomise(&a->parts[k], random_branch(random_stream(1, purpose), k));
}

static const tenfold_kind kinds[] = {TENFOLD_CP, TENFOLD_BTD, TENFOLD_LL1};

static model_size random_size(pool *owner, uint64_t *state, tenfold_kind kind, int order, const int64_t *shape) {
    int64_t terms = 1 + test_choice(state, 4);
    int64_t *ranks = NULL;
    if (kind == TENFOLD_CP) return (model_size){kind, terms, .ranks = NULL};
    EXPECT_OK(POOL_NEW(owner, terms * order, &ranks));
    for (int64_t i = 0; i < terms * order; i++) {
        ranks[i] = 1 + test_choice(state, min64(3, shape[i % order]));
        if (kind == TENFOLD_LL1 && i % order > 0) ranks[i] = i % order == 1 ? ranks[i - 1] : 1;
    }
    return (model_size){kind, terms, .ranks = ranks};
}

static void set_up(pool *owner, tenfold_kind kind, uint64_t seed, bool has_gaps, setting *s) {
    uint64_t state = seed;
    tenfold_dtype type = (tenfold_dtype)(seed % DTYPE_COUNT);
    int order = kind == TENFOLD_LL1 ? 3 : (int)max64(kind == TENFOLD_CP ? 2 : 3, 2 + (int)(seed / DTYPE_COUNT % 4));
    int64_t shape[MAX_ORDER];
    dataset *data = NULL;
    for (int n = 0; n < order; n++) shape[n] = (n < 2 ? 3 : 1) + test_choice(&state, 3);
    s->x = whole_random(owner, type, order, shape, seed);
    for (int64_t place = 1; has_gaps && place < s->x.size; place += 3) s->x.values[place] = NAN;
    EXPECT_OK(dataset_open(owner, &handle_of_whole(owner, &s->x, type, test_choice(&state, 2))->source, (data_use){0},
                           &data));
    run *r = NULL;
    EXPECT_OK(run_create(owner, least_squares(data), NULL, (stop_rules){0}, &r));
    s->fit = fit_of(r, &(model){0});
    model_size size = random_size(owner, &state, kind, order, shape);
    EXPECT_OK(model_create(owner, &size, type, &data->layout, &s->fit.model));
    model_randomise(&s->fit.model, random_stream(seed, "point"));
    EXPECT_OK((kind == TENFOLD_CP ? cp_objective : btd_objective)(owner, &s->fit, &s->goal));
    EXPECT_OK(unknowns_create(owner, &s->goal.point, &s->u));
    EXPECT_OK(unknowns_create(owner, &s->goal.point, &s->v));
    EXPECT_OK(unknowns_create(owner, &s->goal.point, &s->result));
    randomise(&s->u, "u");
    randomise(&s->v, "v");
}

static whole model_at(pool *owner, const setting *s, const unknowns *direction, double length) {
    unknowns_axpby(length, direction, 1, &s->goal.point);
    whole values = whole_of_model(owner, &s->fit.model);
    unknowns_axpby(-length, direction, 1, &s->goal.point);
    return values;
}

static double inner(const unknowns *a, const unknowns *b) {
    double product = 0;
    EXPECT_OK(unknowns_inner(a, b, &product));
    return product;
}

static const double h = 1e-5;

TEST(the_gradient_is_the_slope_of_the_loss) {
    for (uint64_t seed = 0; seed < 96; seed++) {
        SCOPED_POOL(scratch);
        setting s;
        set_up(&scratch, kinds[seed / 32], seed, seed % 32 >= 16, &s);
        whole ahead = model_at(&scratch, &s, &s.u, h), behind = model_at(&scratch, &s, &s.u, -h);
        whole here = whole_of_model(&scratch, &s.fit.model);
        double slope = (pow(whole_distance(&ahead, &s.x), 2) - pow(whole_distance(&behind, &s.x), 2)) / (4 * h);
        double tolerance = dtype_is_single(s.fit.model.type) ? 1e-5 : 1e-7;
        EXPECT_OK(s.goal.measure(s.goal.context));
        EXPECT_OK(s.goal.gradient(s.goal.context, &s.result));
        EXPECT_BELOW(fabs(s.fit.error / whole_distance(&here, &s.x) - 1), tolerance);
        EXPECT_BELOW(fabs(inner(&s.result, &s.u) - slope), tolerance * sqrt(inner(&s.result, &s.result)));
    }
}

/* J v, by central differences. */
static whole tangent(pool *owner, const setting *s, const unknowns *v) {
    whole ahead = model_at(owner, s, v, h), behind = model_at(owner, s, v, -h);
    for (int64_t i = 0; i < ahead.size; i++)
        ahead.values[i] = (ahead.values[i] - behind.values[i]) / (2 * h * whole_norm(&s->x));
    return ahead;
}

TEST(the_curvature_is_the_product_of_tangents) {
    for (uint64_t seed = 0; seed < 48; seed++) {
        SCOPED_POOL(scratch);
        setting s;
        set_up(&scratch, kinds[seed / 16], seed, false, &s);
        whole along_u = tangent(&scratch, &s, &s.u), along_v = tangent(&scratch, &s, &s.v);
        double expected = 0;
        for (int64_t i = 0; i < s.x.size; i++) expected += creal(conj(along_u.values[i]) * along_v.values[i]);
        EXPECT_OK(s.goal.linearise(s.goal.context, 0.5));
        EXPECT_OK(s.goal.curvature(s.goal.context, &s.goal.point, &s.v, &s.result));
        EXPECT_BELOW(fabs(inner(&s.u, &s.result) - expected), 1e-7 * whole_norm(&along_u) * whole_norm(&along_v));
    }
}

TEST(the_preconditioner_inverts_each_modes_own_block) {
    for (uint64_t seed = 4; seed < 8; seed++) {
        SCOPED_POOL(scratch);
        setting s;
        set_up(&scratch, TENFOLD_CP, seed, false, &s);
        for (int64_t k = 0; k < s.v.count; k++)
            if (k != 1) matrix_zero(s.v.parts[k].local);
        EXPECT_OK(s.goal.linearise(s.goal.context, 0.25));
        EXPECT_OK(s.goal.curvature(s.goal.context, &s.goal.point, &s.v, &s.result));
        unknowns_axpby(0.25, &s.v, 1, &s.result);
        EXPECT_OK(s.goal.precondition(s.goal.context, &s.result, &s.u));
        matrix_axpby(-1, s.v.parts[1].local, 1, s.u.parts[1].local);
        EXPECT_BELOW(matrix_squares(s.u.parts[1].local), 1e-22);
    }
}

static tenfold_status curvature_of(void *goal, const unknowns *v, const unknowns *result) {
    const objective *of = goal;
    return of->curvature(of->context, &of->point, v, result);
}

static tenfold_status preconditioner_of(void *goal, const unknowns *v, const unknowns *result) {
    return ((const objective *)goal)->precondition(((const objective *)goal)->context, v, result);
}

TEST(conjugate_gradients_solve_the_damped_system) {
    for (uint64_t seed = 5; seed < 8; seed += 2) {
        SCOPED_POOL(scratch);
        setting s;
        set_up(&scratch, TENFOLD_CP, seed, false, &s);
        linear_system system = {&s.goal, curvature_of, preconditioner_of, 0.25, 1e-10, .most_iterations = 99};
        EXPECT_OK(linear_system_allocate(&scratch, &s.v, &system));
        EXPECT_OK(s.goal.linearise(s.goal.context, system.shift));
        EXPECT_OK(conjugate_gradients(&system, &s.v, &s.u));
        EXPECT_OK(s.goal.curvature(s.goal.context, &s.goal.point, &s.u, &s.result));
        unknowns_axpby(system.shift, &s.u, 1, &s.result);
        unknowns_axpby(-1, &s.v, 1, &s.result);
        EXPECT_BELOW(sqrt(inner(&s.result, &s.result) / inner(&s.v, &s.v)), 1e-8);
    }
}
