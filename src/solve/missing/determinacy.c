#include "solve/missing/determinacy.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "data/gaps.h"
#include "dist/collectives.h"
#include "linalg/pencil.h"
#include "model/planted.h"
#include "solve/driver/iterate.h"
#include "solve/optimise/conjugate_gradients.h"
#include "solve/subspace/sweep.h"

static tenfold_status warn_of_empty_slices(run *r, int mode, const slice_census *slices) {
    if (slices->empty == 0) return TENFOLD_OK;
    if (slices->empty == 1)
        return json_warn(r->summary,
                         "slice %" PRId64
                         " of mode %d has no observed entry, so the data say nothing of the model there",
                         slices->first_empty, mode);
    return json_warn(r->summary,
                     "%" PRId64
                     " slices of mode %d have no observed entry, so the data say nothing of the model there; "
                     "the first is slice %" PRId64,
                     slices->empty, mode, slices->first_empty);
}

/* Nearly all of a sparse tensor is gaps, so shares tell little, and counts must do. */
static tenfold_status warn_of_thin_slices(run *r, int mode) {
    int64_t columns = r->best->model.factors[mode].local.columns;
    int64_t count = 0;
    TRY(gaps_count_thin_slices(r->problem.data, mode, columns, &count));
    if (count == 0) return TENFOLD_OK;
    return json_warn(r->summary,
                     "%" PRId64 " slice%s of mode %d ha%s fewer than %" PRId64
                     " entries, so the data do not determine the model there",
                     count, count > 1 ? "s" : "", mode, count > 1 ? "ve" : "s", columns);
}

/* A slice of the model is its row of the factor times a basis, which is the model with an identity for that factor.
 * Finds the largest share of its squares that any combination of that basis has in the slice's gaps. */
static tenfold_status find_row_share(const run *r, int mode, int64_t slice, double *share) {
    SCOPED_POOL(scratch);
    model m = r->best->model;
    factor *a = &m.factors[mode];
    matrix whole;
    matrix in_gaps;
    m.layout = layout_with_length(&m.layout, mode, a->local.columns);
    TRY(factor_create(&scratch, &m.layout.modes[mode], m.type, a->local.columns, a));
    for (int64_t i = 0; i < a->local.rows; i++) matrix_set(a->local, i, split_start(&a->rows) + i, 1);
    TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->local.columns, &whole));
    TRY(matrix_clone(&scratch, whole, &in_gaps));
    TRY(gaps_slice_grams(r->problem.data, &m, (slice_index){mode, slice}, whole, in_gaps));
    if (team_is_root(r->team)) TRY(pencil_largest_ratio(in_gaps, whole, share));
    return team_share(r->team, sizeof *share, share);
}

/* One term with orthonormal factors, whose core is changed at will. */
typedef struct core_probe {
    run *run;
    model term;
    matrix observed; /* the projection of the observed entries on the factors */
} core_probe;

/* Projects a core's values at the observed entries back onto the core: the core less the projection of its values in
 * the gaps. Those values are written into the tensor, scaled to the data's magnitude so that they keep their digits. */
static tenfold_status observe_core(void *context, const unknowns *v, const unknowns *result) {
    const core_probe *probe = context;
    matrix core = block_as_row(probe->term.cores);
    double squares = 0;
    TRY(unknowns_inner(v, v, &squares));
    double scale = probe->run->problem.data->norm / sqrt(squares);
    matrix_axpby(scale, v->parts->local, 0, result->parts->local);
    matrix_copy(core, result->parts->local);
    TRY(data_fill(probe->run->problem.data, (filling){.model = &probe->term}));
    TRY(tucker_project(probe->run->problem.data, &probe->term));
    matrix_copy(result->parts->local, core);
    matrix_axpby(1 / scale, probe->observed, -1 / scale, result->parts->local);
    unknowns_axpby(1, v, 1, result);
    return TENFOLD_OK;
}

/* A step of inverse iteration, from a random core to one that hides in the gaps if any can. */
static tenfold_status find_core_share(run *r, int64_t term, double *share) {
    SCOPED_POOL(scratch);
    const model *m = &r->best->model;
    core_probe probe = {.run = r};
    TRY(tucker_create(&scratch, r, m->size.ranks + term * m->layout.order, &probe.term));
    model_randomise(&probe.term, random_stream(0, "probe"));
    for (int n = 0; n < m->layout.order; n++) {
        matrix_copy(probe.term.factors[n].local, model_term_factor(m, term, n).local);
        TRY(factor_orthonormalise(&probe.term.factors[n], NULL));
    }
    matrix core = block_as_row(probe.term.cores);
    factor start = {{1, NULL, group_alone(r->team), m->core_layout ? group_alone(r->team) : r->team->all}, {0}};
    unknowns right = {r->team, 1, &start};
    unknowns hidden;
    linear_system system = {&probe, observe_core, .shift = 1000 * dtype_epsilon(m->type), .tolerance = 1e-3,
                            .most_iterations = 30};
    TRY(matrix_convert(&scratch, core, PLAIN, dtype_wide(m->type), &start.local));
    TRY(data_fill(r->problem.data, (filling){0}));
    TRY(tucker_project(r->problem.data, &probe.term));
    TRY(matrix_convert(&scratch, core, PLAIN, dtype_wide(m->type), &probe.observed));
    TRY(unknowns_create(&scratch, &right, &hidden));
    TRY(linear_system_allocate(&scratch, &right, &system));
    TRY(conjugate_gradients(&system, &right, &hidden));
    double seen = 0;
    double whole = 0;
    TRY(unknowns_inner(&hidden, &right, &seen));
    TRY(unknowns_inner(&hidden, &hidden, &whole));
    *share = whole > 0 ? 1 - seen / whole : 1;
    return TENFOLD_OK;
}

/* If a change of the model has that share of its squares in the gaps, it can be as small as the residual on the
 * observed entries and many times larger in the gaps. On fields whose gaps were known, the filled values went wrong
 * above a ratio of 20, and not below. Where the fit's error is large, a ratio of 5 already makes the change as large
 * as the data. */
static bool is_open(const run *r, double share, double observed) {
    double amplification = sqrt(fmax(0, share) / (1 - share) * fmin(1, observed / (1 - observed)));
    double doubt = amplification * r->best->error;
    return share >= 1 - 1e-9 || (amplification >= 20 && doubt >= 1e-3) || (amplification >= 5 && doubt >= 0.25);
}

tenfold_status warn_of_gaps(run *r) {
    const model *m = &r->best->model;
    double observed = data_observed_share(r->problem.data);
    bool is_undetermined = model_parameters(m) > data_observed(r->problem.data);
    double share = 0;
    const constraints *limits = &r->plan->constraints;
    if (!r->problem.data->missing) return TENFOLD_OK;
    for (int n = 0; n < m->layout.order; n++) {
        slice_census slices;
        TRY(gaps_census(r->problem.data, n, &slices));
        TRY(warn_of_empty_slices(r, n, &slices));
        if (is_undetermined || slices.observed == 1 || limits->modes[n].fixed || limits->modes[n].smooth > 0) continue;
        TRY(!r->problem.data->traits.has_slabs ? warn_of_thin_slices(r, n)
                                               : find_row_share(r, n, slices.sparsest, &share));
        is_undetermined = is_open(r, share, slices.observed);
    }
    for (int64_t term = 0; m->cores && r->problem.data->traits.has_slabs && term < m->size.terms && !is_undetermined;
         term++) {
        TRY(find_core_share(r, term, &share));
        is_undetermined = is_open(r, share, observed);
    }
    if (!is_undetermined) return TENFOLD_OK;
    return json_warn(r->summary, "the data do not determine the model's values in the gaps: a model that fits the "
                                 "observed entries as well can differ widely there; try a smaller one");
}
