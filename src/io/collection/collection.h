/* A collection: many files, or many variables, as one tensor. A *member* is one variable of one file.
 *
 * Each process opens members by itself, one file at a time, on a private team. */
#pragma once

#include "description/join.h"
#include "io/file.h"
#include "io/tensor_file.h"

/* What is known of a file. Plain data. */
typedef struct file_facts {
    int64_t length; /* along the files' mode */
    int64_t bytes;
    tenfold_dtype type; /* that holds all its members */
    bool has_pieces, is_sequential, has_checksum, is_hdf5;
    bool is_listing, unlisted_are_missing, lists_gaps;
    int64_t listed;
} file_facts;

typedef struct collection {
    path_list files;
    const char *folder; /* that relative names start from, with a slash at its end */
    tenfold_options *options;
    model_outline beside; /* for the way that its gaps were marked; with no description if there is none */
    int variable_count;
    const char **variables; /* a single one may be NULL, for each file's only tensor */

    array_header first; /* the first member */
    int joined_mode;    /* of a member, or NO_MODE */
    int file_mode;      /* these two are the whole tensor's, or NO_MODE */
    int variable_mode;
    int modes[MAX_ORDER]; /* where each mode of a member is in the whole tensor */

    file_facts *facts;
    file_stamp *stamps; /* from when this process first opened each file, which may be a copy on its own disk */
    int64_t *starts;    /* where each file begins in the files' mode, and then that mode's length */
} collection;

/* Completes a tensor whose files are set, and whose description is empty. Collective. */
MUST_CHECK tenfold_status collection_open(pool *owner, team *crew, const tenfold_options *options,
                                          const model_outline *beside, tensor_file *result);

/* The member that a process has open. */
typedef struct member {
    const collection *of;
    team *team;
    pool memory;
    int64_t file; /* -1 before the first */
    container container;
    const array_header *array;
    tenfold_options options; /* with its own "dataset" */
} member;

/* All that follows is local. */
MUST_CHECK tenfold_status member_create(pool *owner, const collection *of, member **result);
/* Opens a file, unless it is the present one, and chooses a variable. Its messages name the file. */
MUST_CHECK tenfold_status member_open(member *present, int64_t file, int variable);
/* It lasts as long as `owner`, and while the member is open. */
MUST_CHECK tenfold_status member_describe(pool *owner, const member *present, piece *result);

/* The `read` and `find_pieces` of a container whose state is a collection. */
MUST_CHECK tenfold_status collection_read(const container *file, int index, const block *wanted);
MUST_CHECK tenfold_status collection_find_pieces(pool *owner, piece_reader *pieces);

/* The entries of this process's share of the files, which all list theirs. Collective. */
MUST_CHECK tenfold_status collection_entries(pool *owner, const container *file, tenfold_dtype type,
                                             entry_store **result);
