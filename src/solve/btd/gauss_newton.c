/* Block terms by Gauss-Newton (Sorber, Van Barel and De Lathauwer, 2013). With the Mₙ and Vₙ of als.c, the loss
 * ½ ‖X − model‖² / ‖X‖² has the gradient
 *
 *     (Aₙ Vₙ − Mₙ) / ‖X‖²  in a factor,    (Σₛ Gₛ ×ₙ AₙᵣᴴAₙₛ − X ×ₙ Aₙᵣᴴ) / ‖X‖²  in core r.
 *
 * Conjugate gradients solve for a step, with the products of curvature.c and the inverses of their diagonal blocks. */
#include <math.h>

#include "dist/alike.h"
#include "linalg/factorise.h"
#include "solve/btd/coordinates.h"
#include "solve/btd/curvature.h"
#include "solve/btd/methods.h"
#include "solve/btd/system.h"
#include "solve/optimise/conjugate_gradients.h"
#include "solve/optimise/optimisers.h"

typedef struct derivatives {
    fit *fit;
    btd_system *system;
    double unit;              /* 1 / ‖X‖² */
    packed_cores projections; /* X ×ₙ Aₙᵣᴴ */
    btd_curvature *curvature;
    matrix roots[MAX_ORDER];    /* of the factors' preconditioners */
    matrix bases[MAX_ORDER];    /* the eigenvectors of each Cₙ[r, r], on the diagonal */
    matrix adjoints[MAX_ORDER]; /* of those */
    packed_cores weights;       /* the cores' preconditioner in those bases */
    unknowns point;
    coordinates small; /* of order 0 where they do not pay */
    linear_system equations;
} derivatives;

static matrix core_part(const coupling *c, const unknowns *v, int64_t term) {
    return v->parts[c->order + term].local;
}

static block core_block(const coupling *c, const unknowns *v, int64_t term) {
    block core = c->model->cores[term];
    core.data = core_part(c, v, term).data;
    return core;
}

static tenfold_status read_point(btd_system *s) {
    for (int n = 0; n < s->terms.order; n++) {
        TRY(btd_system_refresh(s, n));
        pack_cores(&s->terms, s->cores[n]);
    }
    return TENFOLD_OK;
}

static tenfold_status measure(void *context) {
    derivatives *d = context;
    overlap sums;
    TRY(read_point(d->system));
    if (d->fit->data->missing) return fit_measure(d->fit);
    TRY(btd_system_build(d->system, 0));
    TRY(btd_system_overlap(d->system, 0, &sums));
    return fit_estimate(d->fit, sums);
}

/* Aₙ Vₙ − Mₙ for the factors, and Σₛ Gₛ ×ₙ Cₙ[r, s] − X ×ₙ Aₙᵣᴴ for the cores. */
static tenfold_status gradient(void *context, const unknowns *result) {
    derivatives *d = context;
    btd_system *s = d->system;
    const coupling *c = &s->terms;
    double weight = d->unit * fit_data_weight(d->fit);
    for (int n = 0; n < c->order; n++) {
        if (n > 0 || s->data->missing) TRY(btd_system_build(s, n));
        matrix_copy(result->parts[n].local, s->right[n].local);
        matrix_multiply(weight, c->model->factors[n].local, PLAIN, s->others[n], PLAIN, -weight,
                        result->parts[n].local);
    }
    TRY(btd_system_project(s, d->projections));
    for (int64_t r = 0; r < c->terms; r++) {
        block projected = packed_block(c, d->projections, r);
        block own = core_block(c, result, r);
        block_copy(&own, &projected);
        for (int64_t t = 0; t < c->terms; t++)
            matrix_axpby(weight * coupling_weight(c, r, t), coupling_carry(c, r, t, NO_MODE, c->model->cores[t].data),
                         t == 0 ? -weight : 1, core_part(c, result, r));
    }
    return TENFOLD_OK;
}

static tenfold_status multiply(void *context, const unknowns *v, const unknowns *result) {
    const derivatives *d = context;
    return btd_curvature_multiply(d->curvature, d->small.order ? &d->small.point : &d->point, v, result);
}

/* A core's diagonal block is ⊗ₙ Cₙ[r, r], whose eigenvalues are the products of its factors'. */
static tenfold_status invert_core_block(const derivatives *d, int64_t r, double damping) {
    SCOPED_POOL(scratch);
    const coupling *c = &d->system->terms;
    matrix weights = packed_term(c, d->weights, r);
    matrix spectra[MAX_ORDER];
    matrix products;
    for (int n = 0; n < c->order; n++) {
        matrix vectors;
        TRY(matrix_create(&scratch, TENFOLD_FLOAT64, coupling_rank(c, r, n), 1, &spectra[n]));
        TRY(matrix_eigen(&scratch, term_block(c, c->grams[n], n, r, r), spectra[n].rows, spectra[n].data, &vectors));
        matrix_copy(term_block(c, d->bases[n], n, r, r), vectors);
    }
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, weights.rows * weights.columns, 1, &products));
    matrix_khatri_rao(c->order, spectra, products);
    weights = matrix_over(weights.type, products.rows, 1, weights.data);
    for (int64_t i = 0; i < products.rows; i++)
        matrix_set(weights, i, 0, 1 / (d->unit * cabs(matrix_get(products, i, 0)) + damping));
    return TENFOLD_OK;
}

static tenfold_status invert_blocks(const derivatives *d, double damping) {
    const btd_system *s = d->system;
    for (int n = 0; n < s->terms.order; n++) {
        SCOPED_POOL(scratch);
        matrix damped;
        TRY(matrix_clone(&scratch, s->others[n], &damped));
        matrix_scale(damped, d->unit);
        matrix_add_to_diagonal(damped, damping);
        TRY(matrix_inverse_root(damped, 0, d->roots[n]));
    }
    for (int64_t r = 0; r < s->terms.terms; r++) TRY(invert_core_block(d, r, damping));
    return TENFOLD_OK;
}

static tenfold_status linearise(void *context, double damping) {
    derivatives *d = context;
    btd_system *s = d->system;
    team *crew = s->data->layout.team;
    TRY(read_point(s));
    for (int n = 0; n < s->terms.order; n++) TRY(coupling_others(&s->terms, s->cores[n], s->others[n]));
    btd_curvature_linearise(d->curvature);
    TRY(invert_blocks(d, damping));
    d->equations.shift = damping;
    for (int n = 0; n < s->terms.order; n++) {
        TRY(team_unify_matrix(crew, d->roots[n]));
        TRY(team_unify_matrix(crew, d->bases[n]));
        matrix_assign(d->adjoints[n], d->bases[n], ADJOINT);
    }
    return team_unify_matrix(crew, d->weights.row);
}

/* A term's core times its diagonal block of a matrix in every mode. */
static matrix turn_core(const coupling *c, const matrix *turns, int64_t term, matrix core) {
    coupling through = *c;
    for (int n = 0; n < c->order; n++) through.grams[n] = turns[n];
    return coupling_carry(&through, term, term, NO_MODE, core.data);
}

/* The inverses of the diagonal blocks: one for each mode's factor, and one for each core. */
static tenfold_status precondition(void *context, const unknowns *v, const unknowns *result) {
    SCOPED_POOL(scratch);
    derivatives *d = context;
    const coupling *c = &d->system->terms;
    for (int n = 0; n < c->order; n++) {
        matrix half;
        TRY(matrix_product(&scratch, v->parts[n].local, PLAIN, d->roots[n], PLAIN, &half));
        matrix_multiply(1, half, PLAIN, d->roots[n], ADJOINT, 0, result->parts[n].local);
    }
    for (int64_t r = 0; r < c->terms; r++) {
        matrix core = core_part(c, result, r);
        matrix_copy(core, turn_core(c, d->adjoints, r, core_part(c, v, r)));
        matrix_hadamard(core, matrix_over(core.type, 1, core.columns, packed_term(c, d->weights, r).data));
        matrix_copy(core, turn_core(c, d->bases, r, core));
    }
    return TENFOLD_OK;
}

static tenfold_status curvature(void *context, const unknowns *v, double *result) {
    derivatives *d = context;
    if (d->small.order) TRY(coordinates_find(&d->small, &d->point, v));
    const unknowns *own = d->small.order ? &d->small.gradient : v;
    TRY(multiply(d, own, &d->equations.image));
    TRY(unknowns_inner(own, &d->equations.image, result));
    return team_unify(v->team, sizeof *result, result);
}

static tenfold_status solve(void *context, const unknowns *v, const unknowns *result) {
    derivatives *d = context;
    if (!d->small.order) return conjugate_gradients(&d->equations, v, result);
    TRY(coordinates_find(&d->small, &d->point, v));
    TRY(conjugate_gradients(&d->equations, &d->small.gradient, &d->small.direction));
    return coordinates_lift(&d->small, result);
}

static tenfold_status create_equations(pool *owner, const model *m, derivatives *d) {
    TRY(unknowns_of_model(owner, m, &d->point));
    if (coordinates_pay(&d->point, m->layout.order))
        TRY(coordinates_create(owner, &d->point, m->layout.order, &d->small));
    d->equations = (linear_system){d, multiply, precondition, .tolerance = INNER_TOLERANCE,
                                   .most_iterations = MOST_INNER_ITERATIONS};
    return linear_system_allocate(owner, d->small.order ? &d->small.point : &d->point, &d->equations);
}

tenfold_status btd_objective(pool *owner, fit *f, objective *result) {
    derivatives *d = NULL;
    TRY(POOL_NEW(owner, 1, &d));
    d->fit = f;
    d->unit = 1 / (f->data->norm * f->data->norm);
    TRY(btd_system_of_fit(owner, f, &d->system));
    const coupling *c = &d->system->terms;
    for (int n = 0; n < c->order; n++) {
        TRY(matrix_clone(owner, d->system->others[n], &d->roots[n]));
        TRY(matrix_clone(owner, d->system->others[n], &d->bases[n]));
        TRY(matrix_clone(owner, d->system->others[n], &d->adjoints[n]));
    }
    TRY(packed_create(owner, c, 0, &d->projections));
    TRY(packed_create(owner, c, c->order - 1, &d->weights));
    TRY(btd_curvature_create(owner, d->system, &d->curvature));
    TRY(create_equations(owner, &f->model, d));
    *result = (objective){d->point, d, measure, gradient, linearise, curvature, solve};
    return TENFOLD_OK;
}

/* Gives a term's columns the length of its core's slices, on average, so that one damping suits all the unknowns. */
static tenfold_status balance(const model *m) {
    int order = m->layout.order;
    TRY(model_unit_columns(m));
    for (int64_t r = 0; r < m->size.terms; r++) {
        matrix core = block_as_row(&m->cores[r]);
        double slice = sqrt(matrix_squares(core) / pow((double)core.columns, 1.0 / order));
        double length = slice > 0 ? pow(slice, 1.0 / (order + 1)) : 1;
        TRY(team_share(m->layout.team, sizeof length, &length));
        for (int n = 0; n < order; n++) matrix_scale(model_term_factor(m, r, n).local, length);
        matrix_scale(core, pow(length, -order));
    }
    return TENFOLD_OK;
}

static tenfold_status begin(fit *f, const section *on) {
    objective goal;
    if (!f->is_restored) TRY(balance(&f->model));
    TRY(btd_objective(on->owner, f, &goal));
    return gauss_newton_begin(f, on, &goal);
}

static method_cost cost_of(const job_share *share, const plan *job, const model_size *size) {
    enum { OWN_VECTORS = 6 }; /* for conjugate gradients and their coordinates */
    method_cost total = btd_system_cost(share, size, false, OWN_VECTORS + GAUSS_NEWTON_VECTORS);
    (void)job;
    total.scratch_bytes += btd_curvature_bytes(share, size);
    return total;
}

const method btd_gauss_newton = {"gn",
                                 TAKES_GAPS | SUITS_FEW_ENTRIES,
                                 cost_of,
                                 prepare_normal_form,
                                 .begin = begin,
                                 gauss_newton_step,
                                 .shows_loss = true};
