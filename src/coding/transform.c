#include "coding/transform.h"

#include "coding/inpaint.h"

/* Σ ½ log₂(1 + k (c / step)²), which follows the coder's bits closely enough to rank two bases. */
static double estimated_bits(const block *core, double step) {
    enum { BATCH = 8 };  /* terms whose product cannot overflow */
    const double k = 12; /* 1 / the variance of rounding */
    const double *c = core->data;
    int64_t count = box_size(&core->box);
    double weight = k / (step * step);
    double sum = 0;
    for (int64_t first = 0; first < count; first += BATCH) {
        double product = 1;
        for (int64_t i = first; i < min64(first + BATCH, count); i++) product *= 1 + weight * c[i] * c[i];
        sum += log2(product);
    }
    return sum / 2;
}

static void survey_core(transform *t) {
    const double least_unit = 0x1p-500; /* for a core of zeros; its square is still in range */
    *t->magnitudes = (spread){.unit = fmax(sqrt(matrix_squares(block_as_row(&t->core))), least_unit)};
    spread_add(t->magnitudes, &t->core, 1);
}

/* What a basis costs beside the core: its own bits, and those that would make up for the squares that it loses. */
static tenfold_status measure_basis(const mode_basis *basis, double lost, double step, double *bits) {
    const double bits_for_squares = 6; /* in squared steps. A fine quantiser has 6 / ln 2, and a coarse one less */
    SCOPED_POOL(scratch);
    byte_writer code = {.memory = &scratch};
    TRY(put_basis(&code, basis));
    *bits = 8 * (double)code.count + bits_for_squares * fmax(0, lost) / (step * step);
    return TENFOLD_OK;
}

/* Replaces the wavelets of a mode, if another basis does better beside the other modes' present ones. */
static tenfold_status choose_basis(pool *owner, pool *core_memory, transform *t, int mode, double step) {
    const double sure_share = 1 - 1e-14; /* of a sum of squares, the rest of which may be rounding */
    SCOPED_POOL(plain_memory);
    int64_t length = t->core.box.extent[mode];
    double least = estimated_bits(&t->core, step);
    block plain;
    TRY(block_convert(&plain_memory, &t->core, t->core.type, C_ORDER, &plain));
    TRY(basis_apply(&plain_memory, t->cpu, &t->bases[mode], mode, true, &plain));
    double squares = matrix_squares(block_as_row(&plain));
    for (basis_kind kind = BASIS_COSINES; kind <= BASIS_LEARNT; kind++) {
        SCOPED_POOL(memory);
        mode_basis rival;
        block core = plain;
        double bits = 0;
        TRY(kind == BASIS_COSINES ? basis_of_cosines(owner, length, &rival)
                                  : basis_learn(owner, t->cpu, &plain, mode, step, &rival));
        TRY(basis_apply(&memory, t->cpu, &rival, mode, false, &core));
        double lost = basis_rank(&rival) < length ? sure_share * squares - matrix_squares(block_as_row(&core)) : 0;
        TRY(measure_basis(&rival, lost, step, &bits));
        bits += estimated_bits(&core, step);
        if (bits >= least) continue;
        least = bits;
        t->bases[mode] = rival;
        t->core = core;
        pool_release(core_memory);
        pool_adopt(core_memory, &memory);
    }
    return TENFOLD_OK;
}

/* Learning a basis takes several square matrices of its length, which must not outweigh the field. */
static bool affords_matrices(int64_t length, int64_t entries) {
    enum { ALWAYS_UP_TO = 128, MATRICES = 6 };
    return length <= ALWAYS_UP_TO || (length <= MOST_BASIS_LENGTH && MATRICES * length * length <= entries);
}

tenfold_status transform_create(pool *owner, const engine *cpu, const field *x, double squares, transform *result) {
    SCOPED_POOL(core_memory);
    const box *whole = &x->values.box;
    const double *values = x->values.data;
    int64_t count = box_size(whole);
    transform t = {cpu, x, .mean = 0};
    TRY(field_inpaint(x));
    TRY(POOL_NEW(owner, 1, &t.magnitudes));
    TRY(block_create(&core_memory, TENFOLD_FLOAT64, C_ORDER, whole, &t.core));
    for (int64_t i = 0; i < count; i++) t.mean += values[i];
    t.mean /= (double)count;
    for (int64_t i = 0; i < count; i++) ((double *)t.core.data)[i] = values[i] - t.mean;
    for (int n = 0; n < whole->order; n++) {
        t.bases[n] = (mode_basis){BASIS_WAVELETS, .length = whole->extent[n]};
        TRY(basis_apply(&core_memory, cpu, &t.bases[n], n, false, &t.core));
    }
    survey_core(&t);
    double step = spread_step(t.magnitudes, squares);
    for (int n = 0; n < whole->order; n++)
        if (affords_matrices(whole->extent[n], count)) TRY(choose_basis(owner, &core_memory, &t, n, step));
    survey_core(&t);
    pool_adopt(owner, &core_memory);
    *result = t;
    return TENFOLD_OK;
}

/* From the core's levels to the field less its mean. */
static tenfold_status expand(pool *memory, const engine *cpu, const mode_basis *bases, quantiser q, block *x) {
    block_dequantise(q, x);
    for (int n = x->box.order - 1; n >= 0; n--) TRY(basis_apply(memory, cpu, &bases[n], n, true, x));
    return TENFOLD_OK;
}

static tenfold_status put_core(byte_writer *to, const transform *t, quantiser q, const block *levels) {
    const double numbers[] = {t->mean, q.step, q.one, q.shift};
    for (int i = 0; i < COUNT_OF(numbers); i++) TRY(put_real(to, numbers[i]));
    for (int n = 0; n < levels->box.order; n++) TRY(put_basis(to, &t->bases[n]));
    return put_levels(to, levels, NULL);
}

tenfold_status transform_encode(const transform *t, double step, double largest, byte_writer *to,
                                transform_outcome *found) {
    const double step_in_limits = 1.5; /* of a correction. Up to 2 would do, but most errors are only just too large */
    SCOPED_POOL(memory);
    quantiser q = spread_quantiser(t->magnitudes, step);
    const double *core = t->core.data;
    const double *values = t->x->values.data;
    double correction = isinf(largest) ? 0 : step_in_limits * largest;
    bool corrects = false;
    block work;
    TRY(block_create(&memory, TENFOLD_FLOAT64, C_ORDER, &t->core.box, &work));
    double *numbers = work.data;
    for (int64_t i = 0, count = box_size(&work.box); i < count; i++)
        numbers[i] = level_of(core[i] * (1 / step), CORE_THRESHOLD);
    if (to) TRY(put_core(to, t, q, &work));
    TRY(expand(&memory, t->cpu, t->bases, q, &work));
    numbers = work.data;
    *found = (transform_outcome){.core_bytes = to ? to->count : 0};
    for (int64_t i = 0, count = box_size(&work.box); i < count; i++) {
        double error = entry_is_coded(t->x, i) ? values[i] - t->mean - numbers[i] : 0;
        numbers[i] = fabs(error) > largest ? round(error / correction) : 0;
        corrects |= numbers[i] != 0;
        error -= numbers[i] * correction;
        found->squares += error * error;
    }
    if (to) TRY(put_real(to, corrects ? correction : 0));
    return to && corrects ? put_levels(to, &work, t->x->roles) : TENFOLD_OK;
}

tenfold_status transform_decode(const engine *cpu, byte_reader *from, const field *x) {
    SCOPED_POOL(scratch);
    SCOPED_POOL(memory);
    mode_basis bases[FIELD_ORDER];
    box ranks = x->values.box;
    double *values = x->values.data;
    double mean = 0;
    double correction = 0;
    quantiser q;
    double *numbers[] = {&mean, &q.step, &q.one, &q.shift};
    block work;
    for (int i = 0; i < COUNT_OF(numbers); i++) TRY(get_real(from, numbers[i]));
    for (int n = 0; n < ranks.order; n++) {
        TRY(get_basis(&scratch, from, ranks.extent[n], &bases[n]));
        ranks.extent[n] = basis_rank(&bases[n]);
    }
    TRY(block_create(&memory, TENFOLD_FLOAT64, C_ORDER, &ranks, &work));
    TRY(get_levels(from, &work, NULL));
    TRY(expand(&memory, cpu, bases, q, &work));
    TRY(get_real(from, &correction));
    if (correction != 0) TRY(get_levels(from, &x->values, x->roles));
    for (int64_t i = 0, count = box_size(&work.box); i < count; i++)
        values[i] = mean + ((double *)work.data)[i] + (correction != 0 ? correction * values[i] : 0);
    return TENFOLD_OK;
}
