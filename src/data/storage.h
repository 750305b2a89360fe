/* What a storage provides: the operations of source.h and dataset.h, after their common checks. */
#pragma once

#include "data/dataset.h"

typedef struct storage {
    const char *name;

    tenfold_status (*survey)(source *from);
    tenfold_status (*read_given)(source *from, pass_wishes wishes, slab_action *action, void *job);
    tenfold_status (*fill_given)(source *from, const expansion *with); /* NULL for sparse storage */
    /* Completes a dataset whose layout, type, order, source and memory are set. */
    tenfold_status (*open)(dataset *data, data_use use);
    /* A pass. With no action, it only makes sure of the survey. */
    tenfold_status (*read)(const dataset *data, pass_wishes wishes, slab_action *action, void *job);
    tenfold_status (*fill)(const dataset *data, const filling *with);
    tenfold_status (*contract)(const dataset *data, int mode, const factor *result);

    /* Any of these may be NULL, which leaves it to a loop over `read`. */
    tenfold_status (*hold)(const dataset *data, tensor *result);
    tenfold_status (*multiply)(pool *owner, const dataset *data, const factor *factors, unsigned modes, tensor *result);
    /* The rest add this process's terms to a sum of zeros. */
    tenfold_status (*squares)(const dataset *data, double *squares);
    tenfold_status (*residual)(const dataset *data, const model *m, bool fills, double *squares);
    tenfold_status (*contract_maps)(const dataset *data, const model *m, matrix cores, const factor *sums);
    tenfold_status (*observed_grams)(const dataset *data, const model *m, int mode, const factor *sums);
} storage;

extern const storage dense_storage, stream_storage, sparse_storage;
/* For datasets alone. It leaves its source as it is. */
extern const storage gpu_storage;

/* A dataset with all that `open` expects but a source. Local. */
MUST_CHECK tenfold_status dataset_create(pool *owner, const storage *kind, const tensor *x, dataset **result);
/* work_announce, for so many passes with a matrix of that width. */
MUST_CHECK tenfold_status data_announce(const dataset *data, double passes, double width);
/* A `contract_maps` for a storage that cannot form the maps, which are as large as slices of the block. The small
 * result of `contract_locally` meets the terms' cores instead. */
MUST_CHECK tenfold_status contract_maps_by_terms(const dataset *data,
                                                 tenfold_status (*contract_locally)(const dataset *, int, matrix),
                                                 const model *m, matrix cores, const factor *sums);
/* data_leading_vectors for sparse storage. */
MUST_CHECK tenfold_status listed_leading_vectors(const dataset *data, int mode, const factor *vectors);
/* Takes over the facts of its source. */
void dataset_take_facts(dataset *data);
