#include "solve/cp/gap_rule.h"

#include "solve/cp/observed.h"
#include "solve/missing.h"

enum { LARGE_TENSOR = 1 << 20, ENTRIES_PER_PARAMETER = 30, CHANCES = 3 };

tenfold_status gap_rule_choose(dataset *data, const model *m, gap_rule *result) {
    double entries = (double)size_product(m->layout.order, m->layout.shape);
    bool is_bold = data->mask && entries >= LARGE_TENSOR &&
                   dataset_observed_share(data) * entries >= ENTRIES_PER_PARAMETER * model_parameters(m);
    if (is_bold) TRY(missing_is_scattered(data, &is_bold));
    *result = (gap_rule){data, is_bold ? CHANCES : 0, observed_grams_pay(data, m->size.terms)};
    return TENFOLD_OK;
}

void gap_rule_prepare(const gap_rule *rule, bool is_bold) {
    bool was_filled = dataset_is_filled(rule->data);
    rule->data->keeps_zeros = rule->leaves_out && !is_bold;
    if (was_filled && rule->data->keeps_zeros) dataset_clear_missing(rule->data);
}

/* conj(∗ of AₙᴴBₙ) over the modes but one, which may be NO_MODE. */
static tenfold_status multiply_crosses(pool *owner, const model *a, const model *b, int spared, matrix *result) {
    SCOPED_POOL(scratch);
    matrix cross;
    TRY(matrix_create(owner, dtype_wide(a->type), a->size.terms, b->size.terms, result));
    TRY(matrix_clone(&scratch, *result, &cross));
    matrix_fill(*result, 1);
    for (int n = 0; n < a->layout.order; n++) {
        if (n == spared) continue;
        TRY(factor_cross(&a->factors[n], &b->factors[n], cross));
        matrix_hadamard(*result, cross);
    }
    matrix_conjugate(*result);
    return TENFOLD_OK;
}

/* Mₙ(F) = Fₙ Λ conj(∗ of the other modes' FₘᴴAₘ) */
tenfold_status gap_rule_embolden(const gap_rule *rule, const model *filling, int mode, cp_system *s) {
    SCOPED_POOL(scratch);
    double share = dataset_observed_share(rule->data);
    matrix crosses;
    matrix weighted;
    TRY(multiply_crosses(&scratch, filling, s->model, mode, &crosses));
    TRY(matrix_clone(&scratch, filling->factors[mode].local, &weighted));
    matrix_scale_columns(weighted, filling->weights);
    matrix_multiply(share - 1, weighted, PLAIN, crosses, PLAIN, 1, s->mttkrp[mode].local);
    matrix_scale(s->others, share);
    return TENFOLD_OK;
}

/* Adds `times` Re ⟨a, b⟩ to the sum. */
static tenfold_status add_inner(const model *a, const model *b, double times, double *sum) {
    SCOPED_POOL(scratch);
    matrix crosses;
    TRY(multiply_crosses(&scratch, a, b, NO_MODE, &crosses));
    for (int64_t r = 0; r < crosses.rows; r++)
        for (int64_t s = 0; s < crosses.columns; s++)
            *sum += times * a->weights[r] * b->weights[s] * creal(matrix_get(crosses, r, s));
    return TENFOLD_OK;
}

/* A step Δ gains about (2p − q) ‖Δ‖², where q is the share of ‖Δ‖² on the observed entries and was taken to be p. */
tenfold_status gap_rule_least_gain(const gap_rule *rule, const model *filling, const model *m, double *gain) {
    double step = 0;
    TRY(add_inner(m, m, 1, &step));
    TRY(add_inner(filling, m, -2, &step));
    TRY(add_inner(filling, filling, 1, &step));
    for (int64_t r = 0; r < m->size.terms; r++) /* what rounding may have added */
        step -= 64 * dtype_epsilon(TENFOLD_FLOAT64) * m->weights[r] * m->weights[r];
    *gain = 0.25 * dataset_observed_share(rule->data) * step / (rule->data->norm * rule->data->norm);
    return TENFOLD_OK;
}
