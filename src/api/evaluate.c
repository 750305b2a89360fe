/* Models beside tensors and other models. */
#include <inttypes.h>
#include <math.h>

#include "api/handles.h"
#include "base/json.h"
#include "model/evaluate.h"
#include "model/match.h"
#include "tensor/slice.h"

/* A copy with unit columns, so that any scaling is within the range of single precision. */
static tenfold_status bring_to(pool *owner, const model *m, const range *ranges, const tensor *x, model *result) {
    if (dtype_is_complex(m->type) && !dtype_is_complex(x->local.type))
        return INVALID("the model is complex, and %s is real; --dtype complex128 holds both",
                       dtype_name(x->local.type));
    TRY(model_move(owner, m, ranges, x->local.type, &x->layout, result));
    return model_unit_columns(result);
}

static tenfold_status reconstruct(call *c, const model *m, const tenfold_options *options) {
    SCOPED_POOL(scratch);
    slice part;
    tensor with_all_modes;
    model rows;
    TRY(slice_parse(option_text(options, "slice"), m->layout.order, m->layout.shape, &part));
    TRY(call_new_tensor(c));
    TRY(slice_create_tensor(&c->tensor->memory, c->team, options, &part, option_dtype(options, m->type), &c->tensor->x,
                            &with_all_modes));
    TRY(bring_to(&scratch, m, part.ranges, &with_all_modes, &rows));
    return model_reconstruct(&rows, &with_all_modes);
}

tenfold_status tenfold_model_reconstruct(const tenfold_model *model, const tenfold_options *options,
                                         tenfold_tensor **tensor) {
    results wanted = results_cleared((results){.tensor = tensor});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, reconstruct(&c, &model->model, options), wanted);
}

/* Reports the error. With `fill`, the missing entries keep the values that measuring it gives them. */
static tenfold_status measure(call *c, const model *m, tenfold_tensor *source, bool fill) {
    SCOPED_POOL(scratch);
    dataset data;
    model local;
    double squares = 0;
    REQUIRE(source);
    if (fill && source->lent) return INVALID("a lent tensor is never changed, so it cannot be filled");
    TRY(check_alike(&m->layout, &source->x.layout));
    TRY(dataset_open(&scratch, source, &data));
    if (!fill) TRY(dataset_check_signal(&data, source->name));
    TRY(bring_to(&scratch, m, NULL, &data.x, &local));
    model_shift(&local, -data.exponent);
    TRY(model_residual(&local, &data, &squares));
    TRY(call_new_report(c));
    TRY(json_put(c->report->summary, "relative_error", json_of_real(sqrt(squares) / data.norm)));
    TRY(json_put(c->report->summary, fill ? "filled" : "missing", json_integer(data.missing)));
    if (fill) dataset_keep_filling(&data, source);
    return TENFOLD_OK;
}

tenfold_status tenfold_model_fill(const tenfold_model *model, tenfold_tensor *tensor, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, measure(&c, &model->model, tensor, true), wanted);
}

tenfold_status tenfold_model_error(const tenfold_model *model, tenfold_tensor *tensor, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(model);
    call c = call_begin(model->context);
    return call_end(&c, measure(&c, &model->model, tensor, false), wanted);
}

static tenfold_status compare(call *c, const model *a, const tenfold_model *other) {
    SCOPED_POOL(scratch);
    model alike[2];
    double score = 0;
    int64_t *permutation = NULL;
    REQUIRE(other);
    const model *b = &other->model;
    TRY(check_alike(&a->layout, &b->layout));
    if (a->size.kind == TENFOLD_TUCKER || b->size.kind == TENFOLD_TUCKER)
        return INVALID("a Tucker model has no terms to match; compare it with a tensor");
    tenfold_dtype type = dtype_of(dtype_is_complex(a->type) || dtype_is_complex(b->type), false);
    for (int i = 0; i < 2; i++) {
        TRY(model_move(&scratch, i == 0 ? a : b, NULL, type, &a->layout, &alike[i]));
        TRY(model_unit_columns(&alike[i]));
    }
    TRY(POOL_NEW(&scratch, a->size.terms, &permutation));
    TRY(model_match(&alike[0], &alike[1], &score, permutation));
    TRY(call_new_report(c));
    if (a->size.terms != b->size.terms)
        TRY(json_warn(c->report->summary,
                      "the models have %" PRId64 " and %" PRId64 " terms, and the score is of the paired ones alone",
                      a->size.terms, b->size.terms));
    TRY(json_put(c->report->summary, "match_score", json_of_real(score)));
    return json_put(c->report->summary, "permutation", json_of_sizes(a->size.terms, permutation));
}

tenfold_status tenfold_model_compare(const tenfold_model *a, const tenfold_model *b, tenfold_report **report) {
    results wanted = results_cleared((results){.report = report});
    REQUIRE(a);
    call c = call_begin(a->context);
    return call_end(&c, compare(&c, &a->model, b), wanted);
}
