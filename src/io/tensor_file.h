/* Tensors in files. */
#pragma once

#include "io/pieces.h"

/* The array that the option "dataset" names, or else the one that can be meant, and the type to compute it in. */
MUST_CHECK tenfold_status tensor_file_choose(const archive *file, const tenfold_options *options,
                                             const array_header **array, tenfold_dtype *type);

/* An open file, and the tensor that the options ask of it. */
typedef struct tensor_file {
    archive archive;
    const array_header *array;
    piece_reader pieces;
    tenfold_dtype type;
    memory_order storage;
    json_t *remarks; /* an object, with any "warnings" about the reading, and "modes" if the file names them */
} tensor_file;

static inline grid_problem tensor_file_grid_problem(const tensor_file *file) {
    return (grid_problem){file->array->order, file->array->shape, file->storage, file->pieces.chunk};
}

/* All are collective. */
MUST_CHECK tenfold_status tensor_file_open(pool *owner, team *crew, const char *path, const tenfold_options *options,
                                           tensor_file **result);
MUST_CHECK tenfold_status tensor_file_write(const tensor *x, const char *path);
/* In one pass. */
MUST_CHECK tenfold_status tensor_file_write_slabs(slabs x, const char *path);
