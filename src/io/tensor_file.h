/* Tensors in files. */
#pragma once

#include "io/file.h"
#include "io/pieces.h"

/* The array that the option "dataset" names, or else the one that can be meant, and the type to compute it in. */
MUST_CHECK tenfold_status tensor_file_choose(const container *file, const tenfold_options *options,
                                             const array_header **array, tenfold_dtype *type);

/* Adds to the "warnings" whatever is doubtful about taking that array. */
MUST_CHECK tenfold_status tensor_file_add_notes(const container *from, const array_header *taken,
                                                const json_t *description, const tenfold_options *options,
                                                json_t *notes);
/* Whether the option "dataset" is a list of the file's arrays. */
bool tensor_file_names_several(const container *file, const tenfold_options *options);

typedef struct path_list {
    int64_t count;
    const char *const *paths;
} path_list;

/* The tensor that the options ask of some files. io/collection/open.h makes one. */
typedef struct tensor_file {
    path_list files;
    file_stamp stamp;    /* of a single file, from before its header was read */
    container container; /* of several files or variables, one that stands for them all */
    const array_header *array;
    piece_reader pieces;
    tenfold_dtype type;
    memory_order storage;
    json_t *description;

    bool is_listing; /* all its files list entries */
    double listed;   /* so many, or else as many as it has places */
    bool unlisted_are_missing, lists_gaps;
} tensor_file;

static inline grid_problem tensor_file_grid_problem(const tensor_file *file) {
    return (grid_problem){file->array->order, file->array->shape, file->storage, file->pieces.chunk};
}

/* Whether the tensor is all that its file holds, to the last digit and under the name that it would be written by. */
bool tensor_file_is_all_of_it(const tensor_file *file);

/* All are collective. This one completes a tensor of one array, whose container is open. */
MUST_CHECK tenfold_status tensor_file_take_array(pool *owner, const tenfold_options *options, tensor_file *file);

/* What is written beside a tensor's entries, by a format that has a place for it. */
typedef struct tensor_notes {
    const json_t *description; /* may be NULL */
    bool unlisted_are_missing;
} tensor_notes;

MUST_CHECK tenfold_status tensor_file_write(const tensor *x, tensor_notes notes, const char *path);
/* In one pass. */
MUST_CHECK tenfold_status tensor_file_write_slabs(slabs x, tensor_notes notes, const char *path);
/* For a format that lists entries. */
MUST_CHECK tenfold_status tensor_file_write_list(team *crew, int order, const int64_t *shape, const entry_list *own,
                                                 tensor_notes notes, const char *path);
