#include "model/scaling.h"

#include <math.h>

#include "dist/exchange.h"
#include "linalg/fibre.h"

static unsigned unscaled_modes(int order, int scaled_mode) {
    return every_mode(order) & ~(scaled_mode == NO_MODE ? 0 : 1U << scaled_mode);
}

tenfold_status scaling_create(pool *owner, const layout *on, tenfold_dtype type, unsigned centred_modes,
                              int scaled_mode, scaling **result) {
    box cells = box_collapse(layout_box(on), centred_modes);
    box slices = box_collapse(box_whole(on->order, on->shape), unscaled_modes(on->order, scaled_mode));
    TRY(POOL_NEW(owner, 1, result));
    scaling *s = *result;
    *s = (scaling){centred_modes, .scaled_mode = scaled_mode};
    TRY(block_create(owner, dtype_wide(type), C_ORDER, &cells, &s->offset));
    TRY(block_create(owner, TENFOLD_FLOAT64, C_ORDER, &slices, &s->scale));
    TRY(POOL_NEW(owner, box_size(&slices), &s->is_constant));
    block_fill(&s->offset, 0);
    block_fill(&s->scale, 1);
    return TENFOLD_OK;
}

bool scaling_is_centred(const scaling *s) {
    return s->centred_modes != every_mode(s->offset.box.order) || matrix_squares(block_as_row(&s->offset)) != 0;
}

static bool varies(const scaling *s, int64_t slice) {
    return !s->is_constant[slice];
}

double scaling_largest_offset(const scaling *s) {
    matrix cells = block_as_row(&s->offset);
    double largest = 0;
    bool is_by_slice = s->scaled_mode != NO_MODE && !(s->centred_modes & 1U << s->scaled_mode);
    for (int64_t cell = 0; cell < cells.columns; cell++)
        if (!is_by_slice || varies(s, scaling_slice_of_cell(s, cell)))
            largest = fmax(largest, cabs(matrix_get(cells, 0, cell)));
    return largest;
}

double scaling_largest_scale(const scaling *s) {
    double largest = 0;
    for (int64_t slice = 0; slice < box_size(&s->scale.box); slice++)
        if (varies(s, slice)) largest = fmax(largest, ((const double *)s->scale.data)[slice]);
    return largest;
}

int64_t scaling_slice_of_cell(const scaling *s, int64_t cell) {
    int mode = s->scaled_mode;
    if (mode == NO_MODE) return 0;
    return s->offset.box.start[mode] + cell / s->offset.stride[mode] % s->offset.box.extent[mode];
}

bool scaling_is_primary(const scaling *s, const layout *on) {
    for (int n = 0; n < on->order; n++)
        if (s->centred_modes & 1U << n && on->modes[n].along.rank > 0) return false;
    return true;
}

tenfold_status scaling_move(pool *owner, const scaling *s, const layout *from, const selection *selected,
                            tenfold_dtype type, const layout *to, scaling **result) {
    selection taken = selected ? *selected : selection_of_all(from->order, from->shape);
    selection slices = selection_collapsed(&taken, unscaled_modes(from->order, s->scaled_mode));
    selection cells = selection_collapsed(&taken, s->centred_modes);
    int scaled_mode = s->scaled_mode == NO_MODE ? NO_MODE : selection_mode(&taken, s->scaled_mode);
    block scale = block_select(&s->scale, &slices);
    block offset = s->offset;
    if (!scaling_is_primary(s, from)) offset.box = box_nothing(from->order);
    TRY(scaling_create(owner, to, type, selection_modes(&taken, s->centred_modes), scaled_mode, result));
    TRY(block_visit_lists(&scale, &slices, &(*result)->scale.box, block_copy_into, &(*result)->scale));
    return exchange_selected(&from->team->all, &offset, &cells, &(*result)->offset);
}

spread_scaling scaling_spread(const scaling *s, const block *over) {
    static const double zero[2] = {0, 0};
    static const double one = 1;
    const box *place = &over->box;
    if (!s)
        return (spread_scaling){{dtype_wide(over->type), .box = *place, .data = (void *)zero},
                                {TENFOLD_FLOAT64, .box = *place, .data = (void *)&one}};
    return (spread_scaling){block_spread(&s->offset, s->centred_modes, place),
                            block_spread(&s->scale, unscaled_modes(place->order, s->scaled_mode), place)};
}

static void transform(const scaling *s, bool undoes, double unit, const block *x) {
    spread_scaling by = scaling_spread(s, x);
    int64_t parts = dtype_parts(x->type);
    fibre_values values;
    fibre_values offset;
    fibre_values scale;
    for (fibre along = fibre_first(x); along.count > 0; fibre_next(&along)) {
        int64_t count = parts * along.count;
        fibre_load(&along, x, values);
        fibre_load(&along, &by.offset, offset);
        fibre_load_for_parts(&along, &by.scale, parts, scale);
        if (undoes) {
#pragma omp simd
            for (int64_t i = 0; i < count; i++) values[i] = offset[i] + scale[i] * (unit * values[i]);
        } else {
#pragma omp simd
            for (int64_t i = 0; i < count; i++) values[i] = (values[i] - offset[i]) / scale[i];
        }
        fibre_store(&along, values, x);
    }
}

void scaling_apply(const scaling *s, const block *x) {
    transform(s, false, 1, x);
}

void scaling_undo(const scaling *s, int exponent, const block *x) {
    if (s || exponent != 0) transform(s, true, ldexp(1, exponent), x);
}
