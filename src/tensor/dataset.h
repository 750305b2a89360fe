/* A user's tensor, and the form in which the solvers work on it. */
#pragma once

#include "kernels/elements.h"
#include "tensor/tensor.h"

/* What one pass over a tensor tells. The same on every process. */
typedef struct tensor_facts {
    bool known;
    int exponent;            /* 0 unless squares of the entries would overflow or vanish */
    bool shift_loses_digits; /* dividing by 2^exponent makes some entry underflow, so it cannot be undone */
    double norm;             /* of the observed entries, divided by 2^exponent */
    int64_t missing;
    int64_t first_infinity; /* its place in C order, or -1 */
} tensor_facts;

struct tenfold_tensor {
    pool memory;
    tenfold_context *context;
    tensor x;
    const char *name; /* for messages */
    bool lent;        /* the caller's buffer, which may be padded and must not be changed */
    bool exposed;     /* the caller may write to it, so its facts are found anew in each call */
    tensor_facts facts;
    double read_seconds;
};

/* Dense, of moderate magnitude, and with numbers in place of the missing entries: at first zeros. */
typedef struct dataset {
    tensor x;
    int exponent; /* the user's tensor is 2^exponent x */
    double norm;  /* of x's observed entries */
    int64_t missing;
    mask_word *mask;  /* the local entries that are missing; NULL if no process has any */
    bool keeps_zeros; /* set by a method that leaves the missing entries out of its equations, and wants no filling */
} dataset;

/* Whether measuring a model changes the tensor. */
static inline bool dataset_is_filled(const dataset *data) {
    return data->mask && !data->keeps_zeros;
}

/* All four are collective. */
MUST_CHECK tenfold_status tensor_find_facts(const tensor *dense, tensor_facts *facts);
/* Brings the source's facts up to date, and gives its entries as they are. Refuses an infinity, and says where it is.
 */
MUST_CHECK tenfold_status tensor_examine(pool *owner, tenfold_tensor *source, tensor *dense);
/* Examines it too. The user's tensor is changed only where that can be undone exactly, when `owner` is released. */
MUST_CHECK tenfold_status dataset_open(pool *owner, tenfold_tensor *source, dataset *result);
/* A tensor that the library made itself, such as a compressed one. */
MUST_CHECK tenfold_status dataset_of_tensor(const tensor *x, dataset *result);

/* A wide copy in C order on the root's solo team, with zeros in the gaps. The others get its layout and no entries.
 * The original's gaps become zeros too. Collective. */
MUST_CHECK tenfold_status dataset_gather(pool *owner, const dataset *data, dataset *result);

/* Makes the missing entries zeros again, after which a tree must forget what it holds. */
void dataset_clear_missing(const dataset *data);
/* The part of all entries that is observed. */
double dataset_observed_share(const dataset *data);
/* Gives the missing entries of a source that is not lent their present values for good. It spends the dataset. */
void dataset_keep_filling(const dataset *data, tenfold_tensor *source);

/* Refuses data to which no error can be relative: all zeros, or all missing. */
MUST_CHECK tenfold_status dataset_check_signal(const dataset *data, const char *name);
/* The tensor itself if it is dense, and otherwise a dense copy. */
MUST_CHECK tenfold_status tensor_densify(pool *owner, const tensor *x, tensor *result);
