/* One view of every file format: a container of named arrays. Tensors and models are read and written through it. */
#pragma once

#include "base/options.h"
#include "description/description.h"
#include "linalg/entry_list.h"
#include "tensor/slab.h"

enum { NAME_CAPACITY = 256, FLAW_CAPACITY = 192, NOTE_CAPACITY = 384 };

/* Plain data, so that one process can parse a file and share what it found. */
typedef struct array_header {
    char name[NAME_CAPACITY];
    char flaw[FLAW_CAPACITY]; /* why it cannot be read, as in "holds text, not numbers"; empty if it can */
    char note[NOTE_CAPACITY]; /* a sentence for whoever reads it, if the reading is doubtful */
    bool may_hide_tensor;     /* it is a container that cannot be opened, such as a cell array */
    int order;                /* a scalar has one mode of length 1 */
    int64_t shape[MAX_ORDER];
    tenfold_dtype type; /* the one that its values are computed in by default */
    memory_order storage;
    bool is_rounded;  /* its numbers may have more digits than that type */
    bool holds_words; /* for writing: what passes for float32 is 32-bit unsigned integers */
} array_header;

/* The model that a tensor is read to be held against. A list of a few entries cannot tell its own shape. */
typedef struct model_outline {
    described model;      /* of order 0 where only the way that its gaps were marked counts */
    bool needs_no_values; /* only the places are wanted */
    double bytes;         /* that its values at a list's places will take, for the advice on memory */
} model_outline;

typedef struct container container;
struct piece_reader;

struct container {
    team *team;
    const char *path;
    const model_outline *beside; /* may be NULL */
    bool is_glanced_at;          /* only to tell whether it holds a model, which is not worth a pass over a listing */
    const struct file_head *head;
    int count;
    array_header *arrays;
    const char *meta;    /* a model's JSON text, or NULL */
    json_t *description; /* of a file that is one tensor, or NULL */
    /* May be NULL. Adds to an array's description what the file says of it: see container_describe. On the root. */
    tenfold_status (*describe)(const container *file, const array_header *array, json_t *description);
    bool has_only_arrays;    /* and no attributes or other things beside them */
    bool has_columns;        /* it is a table */
    bool has_indices;        /* it lists entries by their coordinates */
    struct listing *listing; /* set if it does so, or by their labels */
    bool is_collection;      /* it stands for several files or variables, which its messages name themselves */
    tenfold_status (*read)(const container *file, int index, const block *wanted);
    /* Completes a reader whose file and array are set, if it can; NULL if it never can. Collective. */
    tenfold_status (*find_pieces)(pool *owner, struct piece_reader *pieces);
    const struct variable_set *set; /* on the root, if the format has a schema */
    void *state;                    /* the format's own */
};

/* Finds the format by the content, and reads the headers. The file is closed when `owner` is released. Collective. */
MUST_CHECK tenfold_status container_open(pool *owner, team *crew, const char *path, const tenfold_options *options,
                                         container *result);
/* The same for a container whose `team`, `path`, `beside` and `is_glanced_at` are set. */
MUST_CHECK tenfold_status container_open_as(pool *owner, const tenfold_options *options, container *file);
/* The array of that name, or NULL. */
const array_header *container_find(const container *file, const char *name);
/* What the file says of an array. Collective. */
MUST_CHECK tenfold_status container_describe(pool *owner, const container *file, const array_header *array,
                                             json_t **description);
/* Fills each process's block, converting the type. The blocks may overlap or be empty. Collective. */
MUST_CHECK tenfold_status container_read(const container *file, const array_header *array, const block *wanted);

/* An array to be written: the processes' `held` blocks cover it, and do not overlap. */
typedef struct held_array {
    array_header header;
    block held;
    const slabs *streamed;    /* if set, the entries come from a pass over these, as do all the file's */
    const entry_list *listed; /* if set, they are these, for a format that lists entries */
    const slice_index *only;  /* if set, the array is that one slice of the slabs, without its mode */
    int part;                 /* of complex slabs under a real header: 0 for the real parts, and 1 for the imaginary */
} held_array;

typedef struct container_contents {
    int count;
    held_array *arrays;
    const char *meta;          /* set for a model, and NULL for a tensor */
    const json_t *description; /* a tensor's, or NULL */
    bool unlisted_are_missing; /* in a format that lists entries */
} container_contents;

/* `own` is this process's block, which counts only if it `is_primary` among its copies. */
held_array held_array_of(const char *name, int order, const int64_t *shape, tenfold_dtype type, const block *own,
                         bool is_primary);

/* Writes in the format of `extension`, or for NULL of the path's own. The file appears whole and flushed to disk, or
 * an older one stays as it was. Collective. */
MUST_CHECK tenfold_status container_write(team *crew, const char *path, const char *extension,
                                          const container_contents *contents);
/* Refuses a path that container_write could not write. Collective. */
MUST_CHECK tenfold_status container_check_output(team *crew, const char *path, const char *extension, bool for_model);

/* Whether the data of the container at `path` lies partly in another file. Local. */
bool container_refers_to(const char *path, const char *other);

/* Whether the path's extension is that of a format that lists entries. */
bool container_lists_entries(const char *path);
/* The names of the formats that this build reads. */
const char *container_formats(void);
