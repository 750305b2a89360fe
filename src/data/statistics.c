#include "data/statistics.h"

#include <math.h>

#include "dist/collectives.h"
#include "dist/memory.h"
#include "linalg/fibre.h"

/* A *cell* is the entries that share an offset. Their sum is taken about one of them, the *pivot*. That keeps the
 * digits of a small signal on a large mean, and gives a constant cell its value exactly. */
typedef struct statistics {
    const scaling *of;
    int64_t parts;
    double *pivots, *sums; /* like the offset; NULL if nothing is centred */
    double *counts;        /* of each cell */
    int64_t slices;
    double *largest, *squares, *observed; /* of each slice; the squares are in units of its largest entry */
} statistics;

static bool is_gap(const double *entry, int64_t parts) {
    return isnan(entry[0]) || isnan(entry[parts - 1]);
}

static void add_to_cell(const statistics *s, int64_t cell, int64_t length, const double *x) {
    int64_t parts = s->parts;
    int64_t count = 0;
    for (int64_t k = 0; k < parts; k++) {
        double *pivot = &s->pivots[parts * cell + k];
        double sum = 0;
        count = 0;
        for (const double *entry = x; entry < x + parts * length; entry += parts) {
            if (is_gap(entry, parts)) continue;
            if (count++ == 0 && s->counts[cell] == 0) *pivot = entry[k];
            sum += entry[k] - *pivot;
        }
        s->sums[parts * cell + k] += sum;
    }
    s->counts[cell] += (double)count;
}

static void add_to_cells(const statistics *s, const fibre *along, const block *cells, const double *x) {
    int64_t parts = s->parts;
    int64_t cell = ((double *)fibre_start(along, cells) - (double *)s->of->offset.data) / parts;
    int64_t stride = cells->stride[along->mode];
    int64_t length = stride == 0 ? along->count : 1;
    for (const double *end = x + parts * along->count; x < end; x += parts * length, cell += stride)
        add_to_cell(s, cell, length, x);
}

static int64_t slice_of(const statistics *s, const fibre *along, int64_t i) {
    int mode = s->of->scaled_mode;
    return mode == NO_MODE ? 0 : along->index[mode] + (mode == along->mode ? i : 0);
}

static tenfold_status add_sums(const slab *part, void *job) {
    const statistics *s = job;
    block own = slab_block(part);
    block cells = scaling_spread(s->of, &own).offset;
    fibre_values x;
    for (fibre along = fibre_first(&own); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, &own, x);
        if (s->sums) add_to_cells(s, &along, &cells, x);
        for (int64_t i = 0; i < along.count; i++) {
            double *largest = &s->largest[slice_of(s, &along, i)];
            const double *entry = &x[s->parts * i];
            if (fabs(entry[0]) > *largest || fabs(entry[s->parts - 1]) > *largest)
                *largest = is_gap(entry, s->parts) ? *largest : fmax(fabs(entry[0]), fabs(entry[s->parts - 1]));
        }
    }
    return TENFOLD_OK;
}

/* The zeros that a sparse tensor does not list add to no sum here, since it is then not centred. */
static tenfold_status visit_entries(source *from, slab_action *action, statistics *s) {
    slab one = {0};
    if (!from->sparse) return slabs_visit(source_slabs(from), (pass_wishes){0}, action, s);
    for (int64_t i = 0; i < from->sparse->local.count; i++) {
        slab_take_entry(&one, &from->sparse->local, i);
        TRY(action(&one, s));
    }
    return TENFOLD_OK;
}

static tenfold_status reduce_cells(const layout *on, unsigned modes, MPI_Op op, int64_t count, double *values) {
    for (int n = 0; n < on->order; n++)
        if (modes & 1U << n) TRY(group_reduce(&on->modes[n].along, op, count, values));
    return TENFOLD_OK;
}

/* The mean of a cell with no observed entry is left infinite. */
static tenfold_status find_means(const statistics *s, const layout *on) {
    int64_t cells = box_size(&s->of->offset.box);
    int64_t count = s->parts * cells;
    double *means = s->of->offset.data;
    for (int64_t i = 0; i < count; i++) means[i] = s->counts[i / s->parts] > 0 ? s->pivots[i] : -INFINITY;
    TRY(reduce_cells(on, s->of->centred_modes, MPI_MAX, count, means));
    for (int64_t i = 0; i < count; i++)
        if (s->counts[i / s->parts] > 0) s->sums[i] += s->counts[i / s->parts] * (s->pivots[i] - means[i]);
    TRY(reduce_cells(on, s->of->centred_modes, MPI_SUM, count, s->sums));
    TRY(reduce_cells(on, s->of->centred_modes, MPI_SUM, cells, s->counts));
    for (int64_t i = 0; i < count; i++)
        if (s->counts[i / s->parts] > 0) means[i] += s->sums[i] / s->counts[i / s->parts];
    return TENFOLD_OK;
}

/* Gives the slices whose count is 0 the mean of the others' values. */
static void fill_empty_slices(int64_t slices, const double *counts, int64_t stride, double *values) {
    double others = 0;
    double mean = 0;
    for (int64_t i = 0; i < slices; i++) others += counts[i] > 0;
    for (int64_t i = 0; i < slices; i++) mean += counts[i] > 0 ? values[i * stride] / others : 0;
    for (int64_t i = 0; others > 0 && i < slices; i++) values[i * stride] = counts[i] > 0 ? values[i * stride] : mean;
}

/* A cell with no observed entry, such as land in an ocean field, gets the mean of the others in its slice, or else in
 * all, so that the model's values there are of the right size. */
static tenfold_status fill_empty_cells(const statistics *s, const layout *on) {
    SCOPED_POOL(scratch);
    int64_t cells = box_size(&s->of->offset.box);
    int64_t parts = s->parts;
    double *means = s->of->offset.data;
    double *sums = NULL;
    double *counts = NULL;
    TRY(POOL_NEW(&scratch, s->slices * parts, &sums));
    TRY(POOL_NEW(&scratch, s->slices, &counts));
    for (int64_t cell = 0; scaling_is_primary(s->of, on) && cell < cells; cell++)
        counts[scaling_slice_of_cell(s->of, cell)] += s->counts[cell] > 0;
    TRY(group_reduce(&on->team->all, MPI_SUM, s->slices, counts));
    for (int64_t i = 0; scaling_is_primary(s->of, on) && i < parts * cells; i++) {
        int64_t slice = scaling_slice_of_cell(s->of, i / parts);
        if (s->counts[i / parts] > 0) sums[parts * slice + i % parts] += means[i] / counts[slice];
    }
    TRY(group_reduce(&on->team->all, MPI_SUM, s->slices * parts, sums));
    for (int64_t k = 0; k < parts; k++) fill_empty_slices(s->slices, counts, parts, sums + k);
    for (int64_t i = 0; i < parts * cells; i++)
        if (s->counts[i / parts] == 0) means[i] = sums[parts * scaling_slice_of_cell(s->of, i / parts) + i % parts];
    return TENFOLD_OK;
}

/* The offset is the mean as the tensor's type holds it, and so as the model's file will. */
static tenfold_status find_offset(const statistics *s, const layout *on, tenfold_dtype type) {
    double *means = s->of->offset.data;
    TRY(find_means(s, on));
    TRY(fill_empty_cells(s, on));
    for (int64_t i = 0; dtype_is_single(type) && i < s->parts * box_size(&s->of->offset.box); i++)
        means[i] = (float)means[i];
    return TENFOLD_OK;
}

static tenfold_status add_squares(const slab *part, void *job) {
    const statistics *s = job;
    block own = slab_block(part);
    block cells = scaling_spread(s->of, &own).offset;
    fibre_values x;
    fibre_values offset;
    for (fibre along = fibre_first(&own); along.count > 0; fibre_next(&along)) {
        int64_t length = along.mode == s->of->scaled_mode ? 1 : along.count;
        fibre_load(&along, &own, x);
        fibre_load(&along, &cells, offset);
        for (int64_t first = 0; first < along.count; first += length) {
            int64_t slice = slice_of(s, &along, first);
            double unit = s->largest[slice];
            double squares = 0;
            int64_t observed = 0;
            for (int64_t i = s->parts * first; i < s->parts * (first + length); i += s->parts) {
                if (is_gap(&x[i], s->parts)) continue;
                for (int64_t k = i; k < i + s->parts; k++) squares += pow((x[k] - offset[k]) / unit, 2);
                observed++;
            }
            s->squares[slice] += squares;
            s->observed[slice] += (double)observed;
        }
    }
    return TENFOLD_OK;
}

static tenfold_status find_scales(statistics *s, source *from) {
    team *crew = from->x.layout.team;
    double *scales = s->of->scale.data;
    bool shares_offsets = s->of->centred_modes & 1U << s->of->scaled_mode && scaling_is_centred(s->of);
    double overall = 0;
    for (int64_t i = 0; i < s->slices; i++) overall = fmax(overall, s->largest[i]);
    for (int64_t i = 0; i < s->slices; i++) s->largest[i] = shares_offsets ? overall : s->largest[i];
    for (int64_t i = 0; i < s->slices; i++) s->largest[i] += s->largest[i] == 0;
    TRY(visit_entries(from, add_squares, s));
    TRY(group_reduce(&crew->all, MPI_SUM, s->slices, s->squares));
    TRY(group_reduce(&crew->all, MPI_SUM, s->slices, s->observed));
    for (int64_t i = 0; i < s->slices; i++) {
        if (from->sparse && !from->unlisted_are_missing)
            s->observed[i] = layout_places(&from->x.layout) / (double)s->slices;
        double scale = s->squares[i] > 0 ? s->largest[i] * sqrt(s->squares[i] / s->observed[i]) : 0;
        s->of->is_constant[i] = scale == 0;
        scales[i] = scale > 0 ? scale : 1;
    }
    fill_empty_slices(s->slices, s->observed, 1, scales);
    return TENFOLD_OK;
}

static tenfold_status statistics_create(pool *owner, const scaling *of, bool centres, statistics *s) {
    int64_t cells = box_size(&of->offset.box);
    *s = (statistics){of, dtype_parts(of->offset.type), .slices = box_size(&of->scale.box)};
    TRY(POOL_NEW(owner, s->slices, &s->largest));
    TRY(POOL_NEW(owner, s->slices, &s->squares));
    TRY(POOL_NEW(owner, s->slices, &s->observed));
    if (!centres) return TENFOLD_OK;
    TRY(POOL_NEW(owner, s->parts * cells, &s->pivots));
    TRY(POOL_NEW(owner, s->parts * cells, &s->sums));
    return POOL_NEW(owner, cells, &s->counts);
}

tenfold_status source_complete_scaling(source *from, const scaling *by, scaling_parts unknown) {
    SCOPED_POOL(scratch);
    const layout *on = &from->x.layout;
    statistics s;
    if (!unknown.offset && !unknown.scale) return TENFOLD_OK;
    TRY(statistics_create(&scratch, by, unknown.offset, &s));
    TRY(visit_entries(from, add_sums, &s));
    TRY(group_reduce(&on->team->all, MPI_MAX, s.slices, s.largest));
    for (int64_t i = 0; i < s.slices; i++)
        if (isinf(s.largest[i])) TRY(source_survey(from)); /* which says where */
    if (unknown.offset) TRY(find_offset(&s, on, from->x.local.type));
    return unknown.scale ? find_scales(&s, from) : TENFOLD_OK;
}

tenfold_status source_find_scaling(pool *owner, source *from, unsigned centred_modes, int scaled_mode,
                                   scaling **result) {
    const layout *on = &from->x.layout;
    tenfold_dtype type = from->x.local.type;
    box cells = box_collapse(from->x.local.box, centred_modes);
    if (from->sparse && centred_modes)
        TRY(team_check_memory(on->team,
                              4 * shape_places(on->order, cells.extent) * (double)dtype_bytes(dtype_wide(type)),
                              "centring, with a mean for each place in the other modes,"));
    TRY(scaling_create(owner, on, type, centred_modes ? centred_modes : every_mode(on->order), scaled_mode, result));
    return source_complete_scaling(from, *result, (scaling_parts){centred_modes != 0, scaled_mode != NO_MODE});
}
