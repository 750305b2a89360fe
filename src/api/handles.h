/* What the public handles hold, and the frame of every collective call. */
#pragma once

#include "base/floating_point.h"
#include "job/start.h"
#include "job/watch.h"
#include "kernels/blas_threads.h"

struct tenfold_context {
    pool memory;
    team *team;
    observer observer;
};

struct tenfold_tensor {
    pool memory;
    tenfold_context *context;
    source source;
};

struct tenfold_model {
    pool memory;
    tenfold_context *context;
    model model;
    json_t *meta; /* the options and summary of its making and its tensor's description, or NULL */
};

struct tenfold_report {
    pool memory;
    json_t *summary;
    char *text;
};

/* A public call: what it makes is handed over only if every process succeeded.
 *
 *     results wanted = results_cleared((results){.tensor = tensor});
 *     REQUIRE(context);
 *     call c = call_begin(context);
 *     return call_end(&c, do_the_work(&c, ...), wanted); */
typedef struct call {
    tenfold_context *context;
    team *team;
    tenfold_tensor *tensor;
    tenfold_model *model;
    tenfold_report *report;
    blas_threads blas_threads;
    held_environment environment;
} call;

/* Where the caller wants the handles; NULL where it does not. */
typedef struct results {
    tenfold_tensor **tensor;
    tenfold_model **model;
    tenfold_report **report;
} results;

/* Sets the handles to NULL, which is how any failure leaves them. */
results results_cleared(results wanted);
call call_begin(tenfold_context *context);
tenfold_status call_end(call *c, tenfold_status status, results wanted);

/* Each makes an empty handle, whose pool is for its contents. */
MUST_CHECK tenfold_status call_new_tensor(call *c);
MUST_CHECK tenfold_status call_new_model(call *c);
/* Its summary is an empty object, to be filled in or replaced. */
MUST_CHECK tenfold_status call_new_report(call *c);

/* A handle with a tensor that is not initialised, laid out by the options "grid" and "order". Collective. */
MUST_CHECK tenfold_status call_create_tensor(call *c, tenfold_dtype dtype, int order, const int64_t *shape,
                                             const tenfold_options *options);

/* A caller's indices as a list, whose values are not initialised. Refuses one outside the shape. Local. */
MUST_CHECK tenfold_status list_callers_places(pool *owner, tenfold_dtype dtype, int order, const int64_t *shape,
                                              int64_t count, const int64_t *indices, entry_store **result);

/* A pass over a streamed tensor leaves its survey and its counts there, even in a call that does not change it. */
static inline source *source_of(const tenfold_tensor *handle) {
    return (source *)&handle->source;
}

/* Of NULL, one with no model. */
static inline described_model described_model_of(const tenfold_model *handle) {
    return handle ? (described_model){&handle->model, handle->meta} : (described_model){0};
}

/* A caller's JSON text, which must be an object. Local. */
MUST_CHECK tenfold_status parse_description(pool *owner, const char *text, json_t **result);

/* Refuses NULL for an argument that a call cannot do without. */
#define REQUIRE(argument)                                                                                              \
    do {                                                                                                               \
        if (!(argument)) return INVALID("the argument '%s' is NULL", #argument);                                       \
    } while (0)

MUST_CHECK tenfold_status check_dtype(tenfold_dtype dtype);
MUST_CHECK tenfold_status check_kind(tenfold_kind kind);
MUST_CHECK tenfold_status check_paths(int64_t count, const char *const *paths);
MUST_CHECK tenfold_status check_mode(int mode, int order);
/* For two operands of a call. */
MUST_CHECK tenfold_status check_same_context(const tenfold_context *a, const tenfold_context *b);
MUST_CHECK tenfold_status check_alike(const layout *a, const layout *b);
