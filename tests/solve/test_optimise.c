/* The derivatives of CP and block terms against finite differences, and Gauss-Newton's steps against their system. */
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

/* ⟨u, JᴴJ v⟩ */
static double product_of_tangents(const setting *s, const unknowns *u, const unknowns *v) {
    SCOPED_POOL(scratch);
    whole along_u = tangent(&scratch, s, u), along_v = tangent(&scratch, s, v);
    double product = 0;
    for (int64_t i = 0; i < s->x.size; i++) product += creal(conj(along_u.values[i]) * along_v.values[i]);
    return product;
}

TEST(the_curvature_is_the_square_of_the_tangent) {
    for (uint64_t seed = 0; seed < 48; seed++) {
        SCOPED_POOL(scratch);
        setting s;
        double found = 0;
        set_up(&scratch, kinds[seed / 16], seed, false, &s);
        EXPECT_OK(s.goal.linearise(s.goal.context, 0.5));
        EXPECT_OK(s.goal.curvature(s.goal.context, &s.v, &found));
        EXPECT_BELOW(fabs(found / product_of_tangents(&s, &s.v, &s.v) - 1), 1e-7);
    }
}

/* ⟨u, JᴴJ v⟩ is a quarter of the difference between the curvatures along u + v and u − v. */
TEST(the_curvature_is_the_product_of_tangents) {
    for (uint64_t seed = 0; seed < 48; seed++) {
        SCOPED_POOL(scratch);
        setting s;
        double along[2] = {0};
        set_up(&scratch, kinds[seed / 16], seed, false, &s);
        whole along_u = tangent(&scratch, &s, &s.u), along_v = tangent(&scratch, &s, &s.v);
        EXPECT_OK(s.goal.linearise(s.goal.context, 0.5));
        for (int i = 0; i < 2; i++) {
            unknowns_copy(&s.result, &s.u);
            unknowns_axpby(i == 0 ? 1 : -1, &s.v, 1, &s.result);
            EXPECT_OK(s.goal.curvature(s.goal.context, &s.result, &along[i]));
        }
        EXPECT_BELOW(fabs((along[0] - along[1]) / 4 - product_of_tangents(&s, &s.u, &s.v)),
                     1e-7 * whole_norm(&along_u) * whole_norm(&along_v));
    }
}

/* Multiplies each part by its own square from the right. */
static tenfold_status multiply_parts(void *squares, const unknowns *v, const unknowns *result) {
    for (int64_t k = 0; k < v->count; k++)
        matrix_multiply(1, v->parts[k].local, PLAIN, ((const matrix *)squares)[k], PLAIN, 0, result->parts[k].local);
    return TENFOLD_OK;
}

TEST(conjugate_gradients_solve_the_damped_system) {
    for (uint64_t seed = 5; seed < 8; seed += 2) {
        SCOPED_POOL(scratch);
        setting s;
        matrix grams[MAX_ORDER];
        set_up(&scratch, TENFOLD_CP, seed, false, &s);
        for (int64_t k = 0; k < s.v.count; k++) {
            const factor *a = &s.goal.point.parts[k];
            EXPECT_OK(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &grams[k]));
            EXPECT_OK(factor_cross(a, a, grams[k]));
        }
        linear_system system = {grams, multiply_parts, NULL, 0.25, 1e-10, .most_iterations = 99};
        EXPECT_OK(linear_system_allocate(&scratch, &s.v, &system));
        EXPECT_OK(conjugate_gradients(&system, &s.v, &s.u));
        EXPECT_OK(multiply_parts(grams, &s.u, &s.result));
        unknowns_axpby(system.shift, &s.u, 1, &s.result);
        unknowns_axpby(-1, &s.v, 1, &s.result);
        EXPECT_BELOW(sqrt(inner(&s.result, &s.result) / inner(&s.v, &s.v)), 1e-8);
    }
}

/* The residual is small along any direction, and vanishes along the step itself. */
TEST(a_step_solves_the_damped_system) {
    for (uint64_t seed = 0; seed < 48; seed++) {
        SCOPED_POOL(scratch);
        setting s;
        double damping = 0;
        set_up(&scratch, kinds[seed / 16], seed, false, &s);
        EXPECT_OK(s.goal.linearise(s.goal.context, 1));
        EXPECT_OK(s.goal.curvature(s.goal.context, &s.v, &damping));
        damping /= inner(&s.v, &s.v);
        EXPECT_OK(s.goal.linearise(s.goal.context, damping));
        EXPECT_OK(s.goal.solve(s.goal.context, &s.v, &s.result));
        const unknowns *probes[] = {&s.u, &s.result};
        for (int i = 0; i < COUNT_OF(probes); i++) {
            const unknowns *w = probes[i];
            double image = product_of_tangents(&s, w, &s.result) + damping * inner(w, &s.result);
            EXPECT_BELOW(fabs(image - inner(w, &s.v)),
                         (i == 0 ? 3 * INNER_TOLERANCE : 1e-6) * sqrt(inner(w, w) * inner(&s.v, &s.v)));
        }
    }
}
