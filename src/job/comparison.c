#include "job/comparison.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "description/mode_options.h"
#include "model/extras.h"
#include "model/match.h"
#include "model/parts.h"
#include "model/stack.h"

/* Two copies of the terms, which are brought to the same centring and scaling. */
typedef struct model_pair {
    model terms[2];
    const scaling *by[2];
    const selection *of_second; /* in the order of the first */
    unsigned skipped;           /* the first's modes */
} model_pair;

static int mode_in(const model_pair *pair, int which, int mode_of_first) {
    return which == 0 ? mode_of_first : pair->of_second->picks[mode_of_first].mode;
}

static const double *scale_along(const model_pair *pair, int which, int mode_of_first) {
    const scaling *by = pair->by[which];
    return by && by->scaled_mode == mode_in(pair, which, mode_of_first) ? by->scale.data : NULL;
}

static void scale_row(const factor *a, int64_t row, double by) {
    int64_t own = row - split_start(&a->rows);
    if (own >= 0 && own < a->local.rows) matrix_scale(matrix_rows(a->local, own, 1), by);
}

/* The common unit is the user's, or where both models scale the mode, the geometric mean of their scales. */
static void share_scale(const model_pair *pair, int n) {
    const double *scales[2] = {scale_along(pair, 0, n), scale_along(pair, 1, n)};
    for (int64_t i = 0; (scales[0] || scales[1]) && i < pair->terms->layout.shape[n]; i++) {
        int64_t rows[2] = {i, pick_index(&pair->of_second->picks[n], i)};
        double unit = scales[0] && scales[1] ? sqrt(scales[0][rows[0]]) * sqrt(scales[1][rows[1]]) : 1;
        for (int which = 0; which < 2; which++)
            if (scales[which] && unit > 0)
                scale_row(&pair->terms[which].factors[mode_in(pair, which, n)], rows[which],
                          scales[which][rows[which]] / unit);
    }
}

static tenfold_status centre_columns(const factor *a) {
    SCOPED_POOL(scratch);
    factor ones;
    matrix sums;
    TRY(factor_create(&scratch, &a->rows, a->local.type, 1, &ones));
    for (int64_t i = 0; i < ones.local.rows; i++) matrix_set(ones.local, i, 0, 1);
    TRY(matrix_create(&scratch, a->local.type, 1, a->local.columns, &sums));
    TRY(factor_cross(&ones, a, sums));
    for (int64_t i = 0; i < a->local.rows; i++)
        for (int64_t r = 0; r < a->local.columns; r++)
            matrix_set(a->local, i, r, matrix_get(a->local, i, r) - matrix_get(sums, 0, r) / (double)a->rows.length);
    return TENFOLD_OK;
}

/* The mean over one mode comes off a model as the means of that factor's columns do. No other mean leaves its terms
 * whole. */
static tenfold_status share_centring(const model_pair *pair, json_t *summary) {
    const layout *on = &pair->terms->layout;
    unsigned centred[2] = {0, 0};
    for (int which = 0; which < 2; which++)
        if (pair->by[which] && scaling_is_centred(pair->by[which])) centred[which] = pair->by[which]->centred_modes;
    centred[1] = selection_modes(pair->of_second, centred[1]);
    for (int which = 0; which < 2; which++) centred[which] &= ~unit_modes(on->order, on->shape);
    if (centred[0] == centred[1]) return TENFOLD_OK;
    if (__builtin_popcount(centred[0]) > 1 || __builtin_popcount(centred[1]) > 1)
        return json_warn(summary, "the models are centred differently, so their terms need not agree");
    for (int which = 0; which < 2; which++)
        if (centred[1 - which] & ~pair->skipped)
            TRY(centre_columns(&pair->terms[which].factors[mode_in(pair, which, __builtin_ctz(centred[1 - which]))]));
    return TENFOLD_OK;
}

static tenfold_status align_models(pool *owner, described_model a, described_model b, const tenfold_options *options,
                                   json_t *summary, unsigned *skipped, alignment *result) {
    described first = described_on(&a.model->layout, a.description);
    described second = described_on(&b.model->layout, b.description);
    tenfold_options numbered;
    TRY(options_number_modes(owner, first, options, &numbered));
    *skipped = option_modes(&numbered, "skip");
    if (*skipped == every_mode(first.order)) return INVALID("--skip leaves no mode to match on");
    alignment_rules rules = {option_is(options, "by-position", "true"), *skipped, .model_title = "the second model"};
    TRY(status_about("the first model", align(owner, second, first, rules, summary, result)));
    for (int n = 0; n < first.order; n++)
        if (!(*skipped & 1U << n) && first.shape[n] != second.shape[result->of_model.picks[n].mode])
            return INVALID("the shapes differ: %s and %s; --skip %d leaves that mode out",
                           shape_text(first.order, first.shape).text, shape_text(second.order, second.shape).text, n);
    return TENFOLD_OK;
}

tenfold_status compare_models(described_model a, described_model b, const tenfold_options *options, json_t *summary) {
    SCOPED_POOL(scratch);
    const model_size *sizes[2] = {&a.model->size, &b.model->size};
    alignment meets;
    model_pair pair = {.by = {extras_of(a.model).scaling, extras_of(b.model).scaling}, .of_second = &meets.of_model};
    double score = 0;
    int64_t *permutation = NULL;
    if (option_given(options, "by")) return INVALID("--by is for a model and a tensor; two models take --skip");
    bool are_alike = sizes[0]->kind == sizes[1]->kind &&
                     (!kind_of(sizes[0])->stacks_modes ||
                      (stacks_are_alike(sizes[0]->stack, sizes[1]->stack) && !option_given(options, "skip")));
    for (int i = 0; !are_alike && i < 2; i++) TRY(refuse_parts(i == 0 ? a.model : b.model));
    TRY(align_models(&scratch, a, b, options, summary, &pair.skipped, &meets));
    if (kind_of(sizes[0])->has_one_term || kind_of(sizes[1])->has_one_term)
        return INVALID("a Tucker model has no terms to match; compare it with a tensor");
    TRY(model_clone(&scratch, a.model, &pair.terms[0]));
    TRY(model_clone(&scratch, b.model, &pair.terms[1]));
    for (int n = 0; n < a.model->layout.order; n++)
        if (!(pair.skipped & 1U << n)) share_scale(&pair, n);
    TRY(share_centring(&pair, summary));
    TRY(POOL_NEW(&scratch, sizes[0]->terms, &permutation));
    TRY(model_match_apart(&pair.terms[0], &pair.terms[1], pair.of_second, pair.skipped, &score, permutation));
    if (sizes[0]->terms != sizes[1]->terms)
        TRY(json_warn(summary,
                      "the models have %" PRId64 " and %" PRId64 " terms, and the score is of the paired ones alone",
                      sizes[0]->terms, sizes[1]->terms));
    TRY(json_put(summary, "match_score", json_of_real(score)));
    return json_put(summary, "permutation", json_of_sizes(sizes[0]->terms, permutation));
}
