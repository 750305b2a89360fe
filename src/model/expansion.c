#include "model/expansion.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "dist/memory.h"
#include "kernels/elements.h"
#include "kernels/rows.h"
#include "linalg/fibre.h"
#include "model/evaluate.h"
#include "model/listed.h"
#include "model/normal_form.h"
#include "model/packed.h"
#include "model/point_values.h"

/* With unit columns, the weights or cores carry the magnitude. Sums of them must stay in single precision's range. */
static tenfold_status choose_exponent(const model *m, int *exponent) {
    const double most = 0x1p60;
    double largest = m->weights ? elements(TENFOLD_FLOAT64)->inspect(m->size.terms, m->weights).largest : 0;
    for (int64_t term = 0; m->cores && term < m->size.terms; term++) {
        const block *core = &m->cores[term];
        largest = fmax(largest, elements(core->type)->inspect(box_size(&core->box), core->data).largest);
    }
    TRY(group_reduce(&m->layout.team->all, MPI_MAX, 1, &largest));
    bool is_moderate = largest == 0 || (largest <= most && largest >= 1 / most);
    *exponent = is_moderate ? 0 : (int)fmax(-1022, fmin(ilogb(largest), 1022));
    return TENFOLD_OK;
}

double expansion_whole_bytes(const model *m) {
    layout alone = layout_solo(m->layout.team, m->layout.order, m->layout.shape);
    return 2 * model_bytes_on(&m->size, m->type, &alone);
}

tenfold_status expansion_check_memory(const model *m, const selection *s, tenfold_dtype type, const layout *to,
                                      double pass_bytes) {
    SCOPED_POOL(scratch);
    model_size size;
    TRY(model_size_of_selection(&scratch, &m->size, s, &size));
    double bytes = packed_core_is_deferred(m) ? packed_move_bytes(m, s, type, to) : model_bytes_on(&size, type, to);
    bytes += coded_decoding_bytes(extras_of(m).corrections) + coded_decoding_bytes(extras_of(m).mask);
    tenfold_status fits = team_check_memory(m->layout.team, bytes + pass_bytes, "computing the model's values");
    if (fits != TENFOLD_INVALID || !packed_core_is_deferred(m)) return fits;
    return INVALID("%s; reconstruct needs less for a --slice", status_message());
}

tenfold_status expansion_create(pool *owner, const model *m, const selection *s, tenfold_dtype type, const layout *to,
                                bool keeps_mask, expansion **result) {
    model_extras given = extras_of(m);
    TRY(POOL_NEW(owner, 1, result));
    expansion *e = *result;
    if (dtype_is_complex(m->type) && !dtype_is_complex(type))
        return INVALID("the model is complex, and %s is real; --dtype complex128 holds both", dtype_name(type));
    if (loss_has_link(given.loss) && dtype_is_complex(type))
        return INVALID("a %s model gives probabilities, and %s is complex", loss_text(given.loss).text,
                       dtype_name(type));
    TRY((packed_core_is_deferred(m) ? packed_move : model_move)(owner, m, s, type, to, &e->terms));
    TRY(model_unit_columns(&e->terms)); /* which brings any scaling within the range of single precision */
    TRY(choose_exponent(&e->terms, &e->exponent));
    model_shift(&e->terms, -e->exponent);
    e->extras.loss = given.loss;
    if (given.scaling) TRY(scaling_move(owner, given.scaling, &m->layout, s, type, to, &e->extras.scaling));
    if (given.mask && keeps_mask) TRY(coded_clone(owner, given.mask, &e->extras.mask));
    if (given.corrections) TRY(coded_clone(owner, given.corrections, &e->extras.corrections));
    return s ? selection_clone(owner, s, &e->selected) : TENFOLD_OK;
}

/* Either may be real where the other is complex. */
static void combine(const block *target, const block *values, bool blanks) {
    block part = block_part(target, &values->box);
    int64_t parts = dtype_parts(part.type);
    fibre_values x;
    fibre_values y;
    for (fibre along = fibre_first(&part); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, &part, x);
        elements(dtype_wide(part.type))
            ->convert(along.count, y, 1, values->type, fibre_start(&along, values), values->stride[along.mode]);
        for (int64_t i = 0; i < parts * along.count; i++)
            x[i] = !blanks ? x[i] + y[i] : y[i - i % parts] != 0 ? NAN : x[i];
        fibre_store(&along, x, &part);
    }
}

static tenfold_status add_corrections(const block *values, void *target) {
    combine(target, values, false);
    return TENFOLD_OK;
}

static tenfold_status blank_gaps(const block *values, void *target) {
    combine(target, values, true);
    return TENFOLD_OK;
}

static void apply_link(const expansion *e, const block *values) {
    enum { TILE_ENTRIES = 1 << 14 };
    const engine *cpu = &e->terms.layout.team->cpu;
    const loss_kind *kind = kernel_row_loops(cpu->kernel)->losses[e->extras.loss.id];
    tiling tiles = tiling_of(&values->box, values->storage, TILE_ENTRIES);
#pragma omp parallel for num_threads(cpu->threads) if (tiles.count > 1)
    for (int64_t i = 0; i < tiles.count; i++) {
        box place = tiling_tile(&tiles, i);
        block tile = block_part(values, &place);
        fibre_values x;
        for (fibre along = fibre_first(&tile); along.count > 0; fibre_next(&along)) {
            fibre_load(&along, &tile, x);
            kind->link(along.count, x, dtype_epsilon(e->terms.type));
            fibre_store(&along, x, &tile);
        }
    }
}

tenfold_status expansion_write(const expansion *e, const slab *part) {
    model view = model_of_slab(&e->terms, part);
    block own = slab_block(part);
    TRY(model_reconstruct(&view, &part->x));
    scaling_undo(e->extras.scaling, e->exponent, &own);
    if (loss_has_link(e->extras.loss)) apply_link(e, &own);
    if (e->extras.corrections) TRY(coded_visit(e->extras.corrections, e->selected, &own.box, add_corrections, &own));
    return e->extras.mask ? coded_visit(e->extras.mask, e->selected, &own.box, blank_gaps, &own) : TENFOLD_OK;
}

typedef struct listed_target {
    const entry_list *list;
    bool blanks;
} listed_target;

static tenfold_status combine_listed(const block *values, void *job) {
    const listed_target *target = job;
    const entry_list *list = target->list;
    for (int64_t first = 0; first < list->count; first += STRETCH_ENTRIES) {
        if (!entries_may_meet(list, first, &values->box)) continue;
        for (int64_t i = first; i < min64(first + STRETCH_ENTRIES, list->count); i++) {
            if (entries_offset_in(list, i, values) < 0) continue;
            block one = entries_block(list, i);
            combine(&one, values, target->blanks);
        }
    }
    return TENFOLD_OK;
}

tenfold_status expansion_write_listed(const expansion *e, const entry_list *list) {
    enum { LISTED_CORE_ENTRIES = 1 << 12 }; /* beyond which sorting the places beats a pass over the core for each */
    const model_extras *extras = &e->extras;
    model view = model_over_box(&e->terms, &list->box);
    bool is_whole_and_large = kind_of(&view.size)->has_one_term && box_size(&view.cores->box) > LISTED_CORE_ENTRIES &&
                              box_size(&view.cores->box) == size_product(view.layout.order, view.size.ranks);
    TRY(is_whole_and_large ? tucker_add_values(&view, list) : model_add_values(&view, 1, list));
    for (int64_t i = 0; (extras->scaling || e->exponent != 0) && i < list->count; i++) {
        block one = entries_block(list, i);
        scaling_undo(extras->scaling, e->exponent, &one);
    }
    block in_a_row = block_of_matrix(entry_values(list), 0);
    if (loss_has_link(extras->loss)) apply_link(e, &in_a_row);
    if (extras->corrections)
        TRY(coded_visit(extras->corrections, e->selected, &list->box, combine_listed, &(listed_target){list, false}));
    return extras->mask
               ? coded_visit(extras->mask, e->selected, &list->box, combine_listed, &(listed_target){list, true})
               : TENFOLD_OK;
}

typedef struct gap_filling {
    const expansion *with;
    block entries;
} gap_filling;

static tenfold_status fill_part(const slab *part, void *job) {
    const gap_filling *filled = job;
    block values = slab_block(part);
    int64_t parts = dtype_parts(values.type);
    fibre_values x;
    fibre_values y;
    TRY(expansion_write(filled->with, part));
    for (fibre along = fibre_first(&values); along.count > 0; fibre_next(&along)) {
        fibre_load(&along, &filled->entries, x);
        fibre_load(&along, &values, y);
        for (int64_t i = 0; i < parts * along.count; i += parts)
            if (isnan(x[i]) || isnan(x[i + parts - 1])) memcpy(&x[i], &y[i], (size_t)parts * sizeof *x);
        fibre_store(&along, x, &filled->entries);
    }
    return TENFOLD_OK;
}

tenfold_status expansion_fill_gaps(const expansion *e, const slab *part, double workspace_bytes) {
    return slab_visit_parts(part, workspace_bytes, fill_part, &(gap_filling){e, slab_block(part)});
}
