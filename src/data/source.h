/* A source: a user's tensor, with the entries as they were given, however it is kept. All is collective. */
#pragma once

#include <jansson.h>

#include "data/survey.h"
#include "io/tensor_file.h"
#include "model/expansion.h"
#include "tensor/sparse.h"

typedef struct source {
    const struct storage *storage;
    void *state;                 /* the storage's own */
    pool *memory;                /* which lasts as long as the source */
    tensor x;                    /* only dense storage has entries here */
    const sparse_tensor *sparse; /* and sparse storage here; otherwise NULL */
    const entry_list *places;    /* of a vector of a model's values, or NULL */
    bool unlisted_are_missing;   /* when it is written as a list */

    const char *name;  /* for messages */
    const block *lent; /* the caller's buffer, which may be padded and must not be changed; or NULL */
    bool is_off_grid;  /* the lent blocks are not those of `x`, which has no entries, so each call moves them there */
    bool exposed;      /* the caller may write to it, so it is surveyed anew in each call */
    bool may_be_overwritten; /* by scaling it in place */
    survey facts;
    json_t *description;    /* may be NULL */
    bool expects_marks;     /* it was read with the option "missing-value"... */
    bool pairs_by_position; /* ...or with "by-position" */
    path_list files;        /* that it was read from */
    bool is_all_of_file;    /* so writing it there loses nothing */

    struct source *const *parts; /* of coupled tensors, which has no entries itself; or NULL */
    int64_t part_count;

    struct source *original; /* of which this is an edited form (edited.h), or NULL */
    scaling *scaling;
    uint64_t fingerprint; /* of the original, if a checkpoint needs it. The scaling's last bits depend on the grid */

    double memory_limit; /* the option "memory" that it was made with, or 0 */
    double read_seconds; /* of waiting for its file */
    double decoded;      /* the entries that this process has taken from it */
} source;

/* One in dense storage, whose tensor is yet to be set. Local. */
source source_in_memory(pool *owner, const char *name);

/* What decides the storage where the option leaves the choice. All zero is dense, or sparse if only that fits. */
typedef struct storage_wishes {
    bool is_read_once;           /* so it is streamed if it can be */
    bool prefers_sparse;         /* where that is cheaper */
    const model_outline *beside; /* may be NULL */
} storage_wishes;

/* Whether a fit of so many listed entries is cheaper in sparse storage. */
bool sparse_is_cheaper(double listed, double places, tenfold_dtype type);

/* Reads files, or prepares to stream them. `result` comes from source_in_memory. */
MUST_CHECK tenfold_status source_of_file(team *crew, path_list files, const tenfold_options *options,
                                         storage_wishes wishes, source *result);
/* The same in two steps. A streamed source takes over the open file's pool. */
MUST_CHECK tenfold_status source_chooses_sparse(const tensor_file *file, const tenfold_options *options,
                                                bool prefers_sparse, bool *is_sparse);
MUST_CHECK tenfold_status source_of_open_file(pool *file_memory, tensor_file *file, const tenfold_options *options,
                                              bool is_read_once, bool is_sparse, source *result);
/* The tensor that the options describe, as for tenfold_generate, and its model. */
MUST_CHECK tenfold_status source_of_planting(pool *model_owner, team *crew, tenfold_kind kind,
                                             const tenfold_options *options, source *result, model *truth);
/* A model's values, by the options "slice", "dtype", "grid", "storage" and "no-mask". */
MUST_CHECK tenfold_status source_of_model(const model *m, const json_t *description, const tenfold_options *options,
                                          source *result);

/* One over the processes' own blocks. */
MUST_CHECK tenfold_status source_of_loan(team *crew, const int64_t *shape, const block *own, source *result);

/* Refuses a file that cannot be streamed in many passes, with the command that converts it. Local. */
MUST_CHECK tenfold_status source_check_streaming(const piece_reader *pieces, const tenfold_options *options);
/* What to add to the refusal of a file that does not fit in memory. Local. */
const char *source_streaming_advice(const tensor_file *file);

/* Brings the facts up to date, and refuses an infinity. */
MUST_CHECK tenfold_status source_survey(source *from);
/* Refuses a surveyed tensor to which no error can be relative: all zeros, or all missing. Local. */
MUST_CHECK tenfold_status source_check_signal(const source *from);
/* Its entries as they were given. Those of a lent tensor may have any strides. Local. */
slabs source_slabs(source *from);
/* The same in memory: the source's own tensor if it has one, and otherwise a copy. */
MUST_CHECK tenfold_status source_hold(pool *owner, source *from, tensor *result);
/* Under any name. Local. */
bool source_uses_file(const source *from, const char *path);
/* Refuses to replace one of its own files with less than that holds. */
MUST_CHECK tenfold_status source_write(source *from, const char *path);
/* Gives the missing entries of one that is neither lent nor sparse a model's values, for good. A streamed source keeps
 * `with`. */
MUST_CHECK tenfold_status source_fill(source *from, const expansion *with);

static inline described source_described(const source *from) {
    return described_on(&from->x.layout, from->description);
}

static inline const source *source_original(const source *from) {
    while (from->original) from = from->original;
    return from;
}

/* Gives the present call the option "memory" that the source was made with, unless the call has one. Local. */
void source_lend_memory_limit(const source *from);
/* What a pass over it takes at the least. Local. */
double source_pass_bytes(const source *from);

/* All three are local. The first gives the smallest slabs of a streamed source, and is false for any other. */
bool source_least_slab(const source *from, box *size);
const char *source_storage_name(const source *from);
bool source_is_streamed(const source *from);
/* Adds the count of its missing entries, which it must know, and for a sparse one "listed". */
MUST_CHECK tenfold_status summarise_missing(json_t *summary, const char *key, const source *from);
/* Adds "storage", "device" and "passes", the name of the device if there is one, and the reader's warnings. */
MUST_CHECK tenfold_status summarise_storage(json_t *summary, const source *from, const struct device *gpu);
