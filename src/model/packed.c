#include "model/packed.h"

#include "coding/basis.h"
#include "coding/kept.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "tensor/product.h"

tenfold_status packed_shape(const packed_tucker *packed, int order, int64_t *shape) {
    const coded_header *core = &packed->core->header;
    for (int n = 0; n < order; n++) {
        const coded_header *levels = &packed->factors[n]->header;
        shape[n] = levels->whole.extent[1];
        bool fits = levels->whole.order == 2 && levels->whole.extent[0] == core->whole.extent[n] &&
                    levels->whole.extent[0] <= shape[n] && levels->type == dtype_wide(core->type);
        bool is_known = levels->flags == 0 || (levels->flags == PACKED_COSINES && shape[n] <= MOST_COSINE_LENGTH);
        if (!fits || !is_known) return INVALID("is damaged: its packed factor %d does not fit its core", n);
    }
    return TENFOLD_OK;
}

/* Every process decodes the whole factor, and those that hold the same rows then agree on their last bits. */
static tenfold_status decode_factor(const coded *c, const factor *a) {
    SCOPED_POOL(scratch);
    matrix levels;
    matrix whole;
    TRY(matrix_create(&scratch, a->local.type, a->local.columns, a->rows.length, &levels));
    block target = block_of_matrix(levels, 0);
    TRY(coded_copy(c, NULL, &target));
    TRY(factor_of_levels(&scratch, levels, c->header.flags, &whole));
    matrix_copy(a->local, matrix_rows(whole, split_start(&a->rows), a->local.rows));
    return factor_synchronise(a);
}

double packed_factors_bytes(const packed_tucker *packed) {
    enum { WHOLE_COPIES = 5 };
    const coded_header *core = &packed->core->header;
    double entries = 0;
    for (int n = 0; n < core->whole.order; n++)
        entries += WHOLE_COPIES * (double)box_size(&packed->factors[n]->header.whole);
    return entries * (double)dtype_bytes(dtype_wide(core->type));
}

tenfold_status packed_decode_factors(pool *owner, const packed_tucker *packed, const layout *on, model *result) {
    const coded_header *core = &packed->core->header;
    TRY(team_check_memory(on->team, packed_factors_bytes(packed), "decoding the factors"));
    *result = (model){TUCKER_SIZE(core->whole.extent), core->type, .layout = *on};
    for (int n = 0; n < on->order; n++) {
        TRY(factor_create(owner, &on->modes[n], core->type, core->whole.extent[n], &result->factors[n]));
        TRY(decode_factor(packed->factors[n], &result->factors[n]));
    }
    return TENFOLD_OK;
}

/* Where a slice has fewer rows of a factor than that has columns, the core takes them in, piece by piece. */
typedef struct absorption {
    const engine *cpu;
    unsigned modes;
    matrix rows[MAX_ORDER]; /* in those modes, for this process's part of the new core */
    const block *sum;
} absorption;

static tenfold_status absorb_piece(const block *values, void *state) {
    SCOPED_POOL(scratch);
    const absorption *job = state;
    tenfold_dtype type = job->sum->type;
    block product = *values;
    if (product.type != dtype_wide(type) || !block_is_dense(values))
        TRY(block_convert(&scratch, values, dtype_wide(type), C_ORDER, &product));
    for (int n = 0; n < product.box.order; n++) {
        if (!(job->modes & 1U << n)) continue;
        matrix rows = matrix_columns(job->rows[n], values->box.start[n], values->box.extent[n]);
        TRY(block_multiply(&scratch, job->cpu, &product, n, rows, PLAIN, job->sum->box.start[n], &product));
    }
    if (product.type != type) TRY(block_convert(&scratch, &product, type, C_ORDER, &product));
    block_add(job->sum, &product);
    return TENFOLD_OK;
}

static tenfold_status take_factor(pool *owner, const factor *from, const pick *rows, int mode, const model *to,
                                  absorption *job) {
    const factor *own = &to->factors[mode];
    const box *part = &to->cores->box;
    factor selected;
    if (!(job->modes & 1U << mode)) return factor_select(own, from, rows);
    TRY(factor_create(owner, &own->rows, to->type, from->local.columns, &selected));
    TRY(factor_select(&selected, from, rows));
    TRY(factor_gather(owner, &selected, &job->rows[mode]));
    job->rows[mode] = matrix_rows(job->rows[mode], part->start[mode], part->extent[mode]);
    matrix_add_to_diagonal(matrix_columns(own->local, split_start(&own->rows), own->local.rows), 1);
    return TENFOLD_OK;
}

static void ranks_of_selection(const model *m, const selection *s, const layout *to, int64_t *ranks) {
    for (int n = 0; n < to->order; n++) ranks[n] = min64(m->size.ranks[s->picks[n].mode], to->shape[n]);
}

/* A piece that is absorbed has two more copies. */
double packed_move_bytes(const model *m, const selection *s, tenfold_dtype type, const layout *to) {
    int64_t ranks[MAX_ORDER];
    ranks_of_selection(m, s, to, ranks);
    double bytes = model_bytes_on(&TUCKER_SIZE(ranks), type, to);
    bool absorbs = size_product(to->order, ranks) < size_product(to->order, m->size.ranks);
    return bytes / (dtype_is_single(type) ? 2.0 : 1.0) /* a large core stays single */ +
           (absorbs ? 3 : 1) * coded_decoding_bytes(m->extras->packed->core);
}

tenfold_status packed_move(pool *owner, const model *m, const selection *s, tenfold_dtype type, const layout *to,
                           model *result) {
    SCOPED_POOL(scratch);
    const coded *core = m->extras->packed->core;
    int64_t ranks[MAX_ORDER];
    model_size size = TUCKER_SIZE(ranks);
    absorption job = {.cpu = &to->team->cpu};
    selection taken = s ? *s : selection_of_all(m->layout.order, m->layout.shape);
    selection whole_core = taken; /* with its modes in the new order */
    bool finite = false;
    ranks_of_selection(m, &taken, to, ranks);
    for (int n = 0; n < to->order; n++) {
        int64_t rank = m->size.ranks[taken.picks[n].mode];
        whole_core.picks[n] = (pick){taken.picks[n].mode, {0, 1, rank}, NULL};
        if (ranks[n] < rank) job.modes |= 1U << n;
    }
    TRY(team_check_memory_ahead(to->team, packed_move_bytes(m, &taken, type, to), 2 * PIECE_BYTES, "the model's core"));
    TRY(model_create(owner, &size, type, to, result));
    box wanted = result->cores->box;
    job.sum = result->cores;
    for (int n = 0; n < to->order; n++) {
        TRY(take_factor(&scratch, &m->factors[taken.picks[n].mode], &taken.picks[n], n, result, &job));
        if (!(job.modes & 1U << n) || wanted.extent[n] == 0) continue;
        wanted.start[n] = 0;
        wanted.extent[n] = whole_core.picks[n].indices.count;
    }
    TRY(job.modes ? coded_visit(core, &whole_core, &wanted, absorb_piece, &job)
                  : coded_copy(core, &whole_core, result->cores));
    TRY(model_is_finite(result, &finite));
    return finite ? TENFOLD_OK : INVALID("the packed model's core exceeds the range of %s", dtype_name(type));
}

tenfold_status packed_decode_core(pool *owner, model *m) {
    model whole;
    if (!packed_core_is_deferred(m)) return TENFOLD_OK;
    TRY(packed_move(owner, m, NULL, m->type, &m->layout, &whole));
    whole.extras = m->extras;
    *m = whole;
    return TENFOLD_OK;
}

/* The core goes first, since every read needs all of it. */
tenfold_status extras_keep_decoded(pool *owner, const model *m) {
    const double usual_share = 0.25;
    const double limited_share = 0.5; /* which leaves room for a read's own copy of the core */
    model_extras parts = extras_of(m);
    coded *all[] = {parts.packed && packed_core_is_deferred(m) ? parts.packed->core : NULL, parts.corrections,
                    parts.mask};
    bool lacks_room = false;
    double bytes = 0;
    for (int i = 0; i < COUNT_OF(all); i++) lacks_room |= all[i] && !all[i]->kept;
    TRY(team_any(m->layout.team, &lacks_room));
    if (!lacks_room) return TENFOLD_OK;
    TRY(team_find_spare_memory(m->layout.team, &bytes));
    bytes *= m->layout.team->memory_limit > 0 ? limited_share : usual_share;
    for (int i = 0; i < COUNT_OF(all); i++)
        if (all[i] && !all[i]->kept) TRY(coded_keep_pieces(owner, all[i], &bytes));
    return TENFOLD_OK;
}

int64_t extras_bytes(const model_extras *parts) {
    int order = parts->packed ? parts->packed->core->header.whole.order : 0;
    int64_t bytes = coded_bytes(parts->mask) + coded_bytes(parts->corrections);
    for (int n = 0; n < order; n++) bytes += coded_bytes(parts->packed->factors[n]);
    return bytes + (parts->packed ? coded_bytes(parts->packed->core) : 0);
}
