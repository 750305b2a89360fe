#include "model/assess.h"

#include <float.h>
#include <math.h>

#include "dist/collectives.h"
#include "linalg/fibre.h"
#include "model/listed.h"

enum { SUMS_BY_SLICE = 3 };

typedef struct tally {
    double *residuals, *squares, *counts; /* by slice, one after the other */
    double largest, outliers;
} tally;

typedef struct comparison {
    const expansion *e;
    assessment_request asked;
    double workspace_bytes;
    const slab *whole; /* that is being gone through */
    int64_t slices;
    int threads;
    tally *tallies; /* one for each thread */
} comparison;

/* A fibre's numbers, of which a complex entry has two. Those of a gap are 0. */
typedef struct differences {
    int64_t count;
    fibre_values entries; /* centred and scaled */
    fibre_values errors;  /* in the user's units */
    fibre_values units;   /* of the entries */
    fibre_values is_observed;
} differences;

static void load_entries(const comparison *job, const fibre *along, double *x) {
    block entries = slab_block(job->whole);
    int64_t parts = dtype_parts(entries.type);
    int64_t first = block_offset(&entries, along->index);
    fibre_load(along, &entries, x);
    for (int64_t i = 0; job->whole->mask && i < along->count; i++)
        if (mask_is_set(job->whole->mask, first + i * entries.stride[along->mode])) x[i * parts] = NAN;
    for (int64_t i = 0; parts == 2 && i < 2 * along->count; i += 2)
        if (isnan(x[i]) || isnan(x[i + 1])) x[i] = x[i + 1] = NAN;
}

/* A scale of 0 marks a constant slice of a packed model. */
static void subtract(const comparison *job, const fibre *along, const block *values, const spread_scaling *by,
                     differences *d) {
    double unit = ldexp(1, job->asked.exponent);
    double *x = d->entries;
    double *errors = d->errors;
    double *units = d->units;
    fibre_values offset;
    d->count = dtype_parts(values->type) * along->count;
    load_entries(job, along, x);
    fibre_load(along, values, errors);
    fibre_load(along, &by->offset, offset);
    fibre_load_for_parts(along, &by->scale, dtype_parts(values->type), units);
#pragma omp simd
    for (int64_t i = 0; i < d->count; i++) units[i] = unit * (units[i] + (units[i] == 0 ? 1.0 : 0.0));
    if (job->asked.is_fitted) {
#pragma omp simd
        for (int64_t i = 0; i < d->count; i++) errors[i] = x[i] * units[i] - (errors[i] - offset[i]);
    } else {
#pragma omp simd
        for (int64_t i = 0; i < d->count; i++) {
            errors[i] = x[i] - errors[i];
            x[i] = (x[i] - offset[i]) / units[i];
        }
    }
#pragma omp simd
    for (int64_t i = 0; i < d->count; i++) {
        double entry = x[i];
        double error = errors[i];
        errors[i] = entry == entry ? error : 0;
        x[i] = entry == entry ? entry : 0;
        d->is_observed[i] = entry == entry ? 1 : 0;
    }
}

static double magnitude_at(const double *x, int64_t parts) {
    return parts == 1 ? fabs(*x) : hypot(x[0], x[1]);
}

static double largest_magnitude(const differences *d, int64_t parts) {
    double largest = 0;
#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < d->count; i++) largest = fabs(d->errors[i]) > largest ? fabs(d->errors[i]) : largest;
    for (int64_t i = 0; parts == 2 && i < d->count; i += 2)
        if (fabs(d->errors[i]) + fabs(d->errors[i + 1]) > largest)
            largest = fmax(largest, magnitude_at(&d->errors[i], 2));
    return largest;
}

/* With a builder, the model's values give way to the corrections' levels. */
static void correct(const comparison *job, const fibre *along, const block *values, differences *d, tally *sums) {
    const assessment_request *asked = &job->asked;
    int64_t parts = dtype_parts(values->type);
    fibre_values levels;
    for (int64_t i = 0; i < d->count; i += parts) {
        bool is_outlier = magnitude_at(&d->errors[i], parts) > asked->limit;
        sums->outliers += is_outlier;
        for (int64_t k = i; asked->corrections && k < i + parts; k++) {
            levels[k] = is_outlier ? round(d->errors[k] / asked->correction_step) : 0;
            d->errors[k] -= levels[k] * asked->correction_step;
        }
    }
    if (asked->corrections) fibre_store(along, levels, values);
}

static void add_to_slices(const fibre *along, int mode, int64_t parts, const differences *d, tally *sums) {
    int64_t length = along->mode == mode ? parts : d->count;
    for (int64_t first = 0, slice = along->index[mode]; first < d->count; first += length, slice++) {
        double residual = 0;
        double squares = 0;
        double count = 0;
#pragma omp simd reduction(+ : residual, squares, count)
        for (int64_t i = first; i < first + length; i++) {
            double error = d->errors[i] / d->units[i];
            residual += error * error;
            squares += d->entries[i] * d->entries[i];
            count += d->is_observed[i];
        }
        sums->residuals[slice] += residual;
        sums->squares[slice] += squares;
        sums->counts[slice] += count / (double)parts;
    }
}

static void compare_tile(const comparison *job, const block *values, tally *sums) {
    spread_scaling by = scaling_spread(job->e->extras.scaling, values);
    int64_t parts = dtype_parts(values->type);
    differences d;
    for (fibre along = fibre_first(values); along.count > 0; fibre_next(&along)) {
        subtract(job, &along, values, &by, &d);
        if (job->asked.limit > 0) correct(job, &along, values, &d, sums);
        sums->largest = fmax(sums->largest, largest_magnitude(&d, parts));
        add_to_slices(&along, job->asked.mode, parts, &d, sums);
    }
}

static tenfold_status compare_part(const slab *part, void *state) {
    enum { TILE_ENTRIES = 1 << 16 };
    const comparison *job = state;
    block values = slab_block(part);
    tiling tiles = tiling_of(&values.box, values.storage, TILE_ENTRIES);
    TRY(expansion_write(job->e, part));
#pragma omp parallel for num_threads(job->threads) if (tiles.count > 1)
    for (int share = 0; share < job->threads; share++) {
        tally sums = job->tallies[share];
        int64_t end = even_split(tiles.count, job->threads, share + 1);
        for (int64_t i = even_split(tiles.count, job->threads, share); i < end; i++) {
            box place = tiling_tile(&tiles, i);
            block tile = block_part(&values, &place);
            compare_tile(job, &tile, &sums);
        }
        job->tallies[share] = sums;
    }
    return job->asked.corrections ? coded_add_block(job->asked.corrections, job->threads, &values) : TENFOLD_OK;
}

static tenfold_status compare_slab(const slab *whole, void *state) {
    comparison *job = state;
    job->whole = whole;
    return slab_visit_parts(whole, job->workspace_bytes, compare_part, job);
}

static tenfold_status combine_tallies(team *crew, const comparison *job, assessment *result) {
    for (const tally *sums = job->tallies; sums < job->tallies + job->threads; sums++) {
        for (int64_t i = 0; i < SUMS_BY_SLICE * job->slices; i++) result->slice_residuals[i] += sums->residuals[i];
        result->largest = fmax(result->largest, sums->largest);
        result->outliers += sums->outliers;
    }
    TRY(group_reduce(&crew->all, MPI_SUM, SUMS_BY_SLICE * job->slices, result->slice_residuals));
    TRY(group_reduce(&crew->all, MPI_MAX, 1, &result->largest));
    TRY(team_total(crew, 1, &result->outliers));
    for (int64_t i = 0; i < job->slices; i++) {
        result->residual += result->slice_residuals[i];
        result->squares += result->slice_squares[i];
    }
    return TENFOLD_OK;
}

static tenfold_status begin_comparison(pool *owner, pool *result_owner, const layout *on, comparison *job,
                                       assessment *result) {
    job->slices = on->shape[job->asked.mode];
    TRY(POOL_NEW(owner, job->threads, &job->tallies));
    for (tally *sums = job->tallies; sums < job->tallies + job->threads; sums++) {
        TRY(POOL_NEW(owner, SUMS_BY_SLICE * job->slices, &sums->residuals));
        sums->squares = sums->residuals + job->slices;
        sums->counts = sums->squares + job->slices;
    }
    *result = (assessment){.mode = job->asked.mode, .slices = job->slices};
    TRY(POOL_NEW(result_owner, SUMS_BY_SLICE * job->slices, &result->slice_residuals));
    result->slice_squares = result->slice_residuals + job->slices;
    result->slice_counts = result->slice_squares + job->slices;
    return TENFOLD_OK;
}

tenfold_status assess(pool *owner, slabs x, const expansion *e, assessment_request asked, assessment *result) {
    SCOPED_POOL(scratch);
    team *crew = x.layout->team;
    comparison job = {e, asked, x.workspace_bytes, .threads = crew->cpu.threads};
    TRY(begin_comparison(&scratch, owner, x.layout, &job, result));
    TRY(slabs_visit(x, (pass_wishes){.ignores_gaps = true}, compare_slab, &job));
    return combine_tallies(crew, &job, result);
}

/* Adds the model's squares where zeros are not listed. Each slice's are a difference that may have lost its digits, so
 * they are scaled to their sum, which has not. `values` is workspace. */
static tenfold_status add_unlisted(const comparison *job, const entry_list *values) {
    SCOPED_POOL(scratch);
    int mode = job->asked.mode;
    int64_t rows = values->box.extent[mode];
    model view = model_over_box(&job->e->terms, &values->box);
    double *by_slice = NULL;
    double rough = 0;
    double outside = 0;
    TRY(POOL_NEW(&scratch, rows, &by_slice));
    TRY(model_add_inner(&view, &view, mode, by_slice, &(double){0}));
    matrix_zero(entry_values(values));
    TRY(model_add_values(&view, 1, values));
    for (int64_t i = 0; i < values->count; i++)
        by_slice[values->index[mode][i]] -= pow(cabs(entries_value(values, i)), 2);
    for (int64_t i = 0; i < rows; i++) rough += by_slice[i] = fmax(by_slice[i], DBL_MIN);
    TRY(model_squares_outside(&view, values, matrix_squares(entry_values(values)), 0, &outside));
    outside = ldexp(outside, 2 * (job->e->exponent - job->asked.exponent));
    for (int64_t i = 0; i < rows; i++) {
        job->tallies->residuals[values->box.start[mode] + i] += by_slice[i] / rough * outside;
        job->tallies->counts[values->box.start[mode] + i] =
            shape_places(values->box.order, values->box.extent) / (double)rows;
    }
    return TENFOLD_OK;
}

tenfold_status assess_listed(pool *owner, const sparse_tensor *x, const expansion *e, assessment_request asked,
                             assessment *result) {
    SCOPED_POOL(scratch);
    slab given = {0};
    comparison job = {e, asked, .whole = &given, .threads = 1};
    entry_list values;
    TRY(begin_comparison(&scratch, owner, &x->layout, &job, result));
    TRY(entries_with_zeros(&scratch, &x->local, &values));
    TRY(expansion_write_listed(e, &values));
    for (int64_t i = 0; i < values.count; i++) {
        block value = entries_block(&values, i);
        slab_take_entry(&given, &x->local, i);
        compare_tile(&job, &value, job.tallies);
    }
    if (!x->unlisted_are_missing) TRY(add_unlisted(&job, &values));
    return combine_tallies(x->layout.team, &job, result);
}

double assessment_slice_error(const assessment *found, int64_t slice) {
    return found->slice_squares[slice] > 0 ? sqrt(found->slice_residuals[slice] / found->slice_squares[slice]) : 0;
}

int64_t assessment_worst_slice(const assessment *found) {
    int64_t worst = 0;
    for (int64_t i = 1; i < found->slices; i++)
        if (assessment_slice_error(found, i) > assessment_slice_error(found, worst)) worst = i;
    return worst;
}
