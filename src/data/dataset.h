/* A dataset: a tensor as the solvers see it, of moderate magnitude and with numbers in place of the missing entries, at
 * first zeros. These are all the ways to its entries, and none tells how they are kept. Models and factors are on the
 * dataset's layout. Whatever returns a status is collective. */
#pragma once

#include "data/source.h"
#include "dist/memory.h"
#include "model/assess.h"
#include "model/evaluate.h"
#include "model/listed.h"
#include "tensor/tree.h"

/* A storage may leave the survey to the first pass, and make that pass as if the data were complete, of moderate
 * magnitude and not all zero. If they are not, the pass returns this on every process, and its result is void. The
 * dataset is then surveyed, and the caller begins again. */
#define DATA_SURPRISED ((tenfold_status)4)

/* What the solvers' choice of a route may depend on. */
typedef struct data_traits {
    /* Every place is stored. So data_slabs and data_hold work, singular vectors cost about a pass, and
     * a projection is smaller than the tensor. Otherwise data_draw_misfits works. */
    bool has_slabs;
} data_traits;

static inline data_traits data_traits_of(bool is_sparse) {
    return (data_traits){.has_slabs = !is_sparse};
}

typedef struct dataset {
    layout layout;
    tenfold_dtype type;
    memory_order order;
    double workspace_bytes; /* that temporaries should stay within */
    double spare_bytes;     /* that a result may take beyond the workspace that was promised; the same everywhere */

    /* Until a pass or data_survey has been made, the norm may be NaN and the others 0. */
    int exponent;    /* the user's tensor is 2^exponent times this one */
    double norm;     /* of the observed entries */
    int64_t missing; /* a count that stops short of 2⁶³: see data_observed */

    /* In a copy of the dataset that a fit makes for itself: its contractions and products are those of
     * (1 − share) X + share × model, for a CP model. */
    struct {
        const model *model;
        double share;
    } blend;

    data_traits traits;
    source *source;        /* NULL for a tensor that the library made itself */
    struct device *device; /* that holds the block, or NULL */

    const struct ensemble *ensemble; /* if it stands for coupled tensors */

    /* The rest is for src/data alone. */
    const struct storage *storage;
    const sparse_tensor *sparse; /* its listed entries, or NULL */
    void *state;                 /* the storage's own */
    tree *tree;                  /* its cache of partial contractions */
    pool *memory;                /* which lasts as long as the dataset */
    struct gap_counts *gaps;
} dataset;

/* What the caller will do with a dataset. */
typedef struct data_use {
    memory_need workspace; /* that it will hold. There must be room for the least */
    bool makes_many_passes;
    bool is_on_gpu;
} data_use;

/* Refuses an infinity. The source is changed only where that is undone exactly when `owner` is released. */
MUST_CHECK tenfold_status dataset_open(pool *owner, source *from, data_use use, dataset **result);
/* A dense tensor that the library made itself, such as a compressed one. */
MUST_CHECK tenfold_status dataset_of_tensor(pool *owner, const tensor *x, dataset **result);
/* A wide copy in C order, with zeros in the gaps, on the solo team of each process that wants one. The others get its
 * layout and no entries. The original's gaps become zeros too. */
MUST_CHECK tenfold_status dataset_gather(pool *owner, dataset *data, bool is_wanted, dataset **result);
/* A view in which the gaps' present values count as observed. It lasts while they stay. */
MUST_CHECK tenfold_status dataset_as_complete(const dataset *data, dataset *result);

/* Makes sure of the exponent, the norm and the count of missing entries. It may return DATA_SURPRISED too, since
 * its caller may have relied on them already. */
MUST_CHECK tenfold_status data_survey(const dataset *data);
/* Refuses data to which no error can be relative: all zeros, or all missing. It passes what is not yet surveyed. */
MUST_CHECK tenfold_status data_check_signal(const dataset *data);
/* The entries that are observed, and their part of all. */
double data_observed(const dataset *data);
double data_observed_share(const dataset *data);
/* The size of a model's squares over the observed entries, beside those over all. It is 1 but for a sparse tensor,
 * where it may be far below any rounding error. */
static inline double data_gram_scale(const dataset *data) {
    return data->sparse ? data_observed_share(data) : 1;
}
/* Whether enough is observed for refilling the gaps to converge at the price of its passes. */
bool data_suits_filling(const dataset *data);
/* Whether entries can be hidden from a fit. Among the zeros of a list, a gap has no place. */
bool data_can_have_gaps(const dataset *data);
/* The dense entries whose work a pass has. */
double data_pass_entries(const dataset *data);

/* Plain values, for Gram matrices, QR and hashes. */
slabs data_slabs(const dataset *data);
/* See tensor/fingerprint.h and tensor/spectrum.h. The vectors of a list whose gaps are filled are those of its entries
 * less the filling. */
MUST_CHECK tenfold_status data_fingerprint(const dataset *data, uint64_t *result);
MUST_CHECK tenfold_status data_leading_vectors(const dataset *data, int mode, const factor *vectors);
/* Overwrites the first columns of `a`, which may have any number, with as many of those as the unfolding has. */
MUST_CHECK tenfold_status data_seed_columns(const dataset *data, int mode, const factor *a);
/* See model_draw_misfits. */
MUST_CHECK tenfold_status data_draw_misfits(const dataset *data, const model *m, random_key key, int64_t count,
                                            drawn_entry *drawn);
/* The entries as one tensor, for a dataset that is small. It is not to be changed. */
MUST_CHECK tenfold_status data_hold(pool *owner, const dataset *data, tensor *result);

/* Contractions with all the factors but one: see tensor/tree.h. The factors must stay where they are. */
void data_use_factors(const dataset *data, const factor *factors, int64_t terms, const int64_t *ranks);
void data_invalidate(const dataset *data, int mode);
void data_columns_scaled(const dataset *data, int mode, const double *by);
void data_invalidate_all(const dataset *data);
/* Invalidates too, and gives back the memory of the partial contractions. */
void data_release_cache(const dataset *data);
int64_t data_contracted_columns(const dataset *data, int mode);
MUST_CHECK tenfold_status data_contract(const dataset *data, int mode, const factor *result);
/* This process's term of that, before the sum over those that share the rows. */
MUST_CHECK tenfold_status data_contract_part(const dataset *data, int mode, const factor *result);
/* See model/maps.h and model/observed/grams.h. The first needs the model's factors in use. The second makes its result,
 * which is this process's term of the sum. */
MUST_CHECK tenfold_status data_contract_maps(const dataset *data, const model *m, matrix cores, const factor *result);
MUST_CHECK tenfold_status data_observed_grams(pool *owner, const dataset *data, const model *m, int mode,
                                              factor *result);

/* X ×ₙ Uₙᴴ in the modes whose bits are set, as a tensor in memory, which is the device's if there is one. */
MUST_CHECK tenfold_status data_multiply(pool *owner, const dataset *data, const factor *factors, unsigned modes,
                                        tensor *result);

/* ‖X − model‖² over the observed entries, true to rounding level and the same on every process. If it `fills`, the gaps
 * get the model's values. Whoever fills the gaps invalidates the contractions. */
MUST_CHECK tenfold_status data_residual(const dataset *data, const model *m, bool fills, double *squares);
/* The same and more, for a model that is finished: see model/assess.h. */
MUST_CHECK tenfold_status data_assess(pool *owner, const dataset *data, const expansion *e, assessment_request asked,
                                      assessment *result);
/* Does nothing to a dataset with no gaps. The model may change afterwards. */
MUST_CHECK tenfold_status data_fill(const dataset *data, filling with);
