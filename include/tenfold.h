/* Tenfold: CP, PARAFAC2, coupled, Tucker and block-term decompositions of tensors across MPI processes.
 *
 * Modes and indices count from 0. Matrices and gathered arrays are dense and in C order.
 *
 * A call that takes a context or one of its handles and returns a status is collective: every process of the context
 * makes it, with the same arguments unless they are called local, and every process gets the same status. After a
 * failure the results are NULL and every handle is still usable. The other calls are local.
 *
 * Later versions may add values to the enumerations, and keys to the reports.
 *
 * The caller frees each handle that it receives, and frees a context after its tensors and models. Freeing NULL does
 * nothing. The library never prints, exits, or initialises MPI.
 *
 * One thread at a time may use contexts and what belongs to them. It must be the thread that initialised MPI, unless
 * MPI provides MPI_THREAD_SERIALIZED or above. */
#ifndef TENFOLD_H
#define TENFOLD_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TENFOLD_VERSION "1.0.0"
#define TENFOLD_MAX_ORDER 16
#define TENFOLD_API __attribute__((visibility("default")))

/* The values are the program's exit statuses. */
typedef enum tenfold_status {
    TENFOLD_OK = 0,
    TENFOLD_FAILED = 1, /* the run failed on the way: an allocation, a full disk, divergence */
    TENFOLD_INVALID = 2 /* bad usage or bad input, a job that cannot fit in memory included */
} tenfold_status;

typedef enum tenfold_dtype { TENFOLD_FLOAT32, TENFOLD_FLOAT64, TENFOLD_COMPLEX64, TENFOLD_COMPLEX128 } tenfold_dtype;

/* The last two are models of several parts. */
typedef enum tenfold_kind {
    TENFOLD_CP,
    TENFOLD_TUCKER,
    TENFOLD_BTD,
    TENFOLD_LL1,
    TENFOLD_COUPLED,
    TENFOLD_PARAFAC2
} tenfold_kind;

typedef struct tenfold_options tenfold_options;
typedef struct tenfold_context tenfold_context;
typedef struct tenfold_tensor tenfold_tensor;
typedef struct tenfold_model tenfold_model;
typedef struct tenfold_report tenfold_report;
typedef struct tenfold_archive tenfold_archive;
typedef struct tenfold_writer tenfold_writer;

/* The version of the library that is running. */
TENFOLD_API const char *tenfold_version(void);
/* The file formats that this build reads, separated by commas. */
TENFOLD_API const char *tenfold_formats(void);
/* The cause of the calling thread's latest failure. */
TENFOLD_API const char *tenfold_last_error(void);

/* ---- Options. Names and values are those of the command line, without the dashes. Wherever options are taken, NULL
 * stands for the defaults. A call that is said to use some options passes over the others. But
 * projections, tenfold_bench and the archive's calls refuse those of other commands. */

/* The library owns this, and may add fields at its end. */
typedef struct tenfold_option_info {
    const char *name;
    const char *placeholder;   /* what the help calls the value; NULL for a flag, whose value is "true" or "false" */
    const char *default_value; /* NULL if there is none */
    const char *commands;      /* those that take the option, separated by spaces */
    const char *help;
} tenfold_option_info;

/* The library's options, from index 0; NULL past the last. */
TENFOLD_API const tenfold_option_info *tenfold_option_at(int index);
/* The values of "method" that a command such as "cp" takes, from index 0; NULL past the last. */
TENFOLD_API const char *tenfold_method_at(const char *command, int index);

TENFOLD_API tenfold_status tenfold_options_create(tenfold_options **options);
/* Replaces the value, or for "constraint" and "for-part" adds to it. NULL restores the default. */
TENFOLD_API tenfold_status tenfold_options_set(tenfold_options *options, const char *name, const char *value);
TENFOLD_API tenfold_status tenfold_options_set_number(tenfold_options *options, const char *name, double value);
/* The value that was set, or NULL. */
TENFOLD_API const char *tenfold_options_get(const tenfold_options *options, const char *name);
TENFOLD_API void tenfold_options_free(tenfold_options *options);

/* ---- Contexts */

/* The library owns this, and may add fields at its end. */
typedef struct tenfold_progress {
    const char *phase; /* what the solver is doing, for a person to read */
    int64_t iteration; /* fits when "studying", steps when "archiving", and 0 in a phase that does not iterate */
    int64_t max_iterations;
    double relative_error; /* NaN until there is one */
    double loss;           /* ½‖X − model‖² where the method descends it; otherwise NaN */
    double seconds;        /* since the call began */
} tenfold_progress;

/* Runs on every process after each iteration or phase, and between the passes of a long one. If it returns non-zero on
 * any, the solver saves its checkpoint and returns the model so far, with "stop" set to "signal". */
typedef int (*tenfold_progress_callback)(const tenfold_progress *progress, void *user_data);

/* The library owns this, and may add fields at its end. */
typedef struct tenfold_reading {
    int64_t pass;              /* over a streamed tensor, from 1; 0 while a file is read to hold it or to check it */
    double bytes, total_bytes; /* of the whole tensor, judged by how far this process has come */
    double seconds;            /* since this pass began */
} tenfold_reading;

/* Runs on every process, on the calling thread: when a reading or a pass begins, as it goes, and when it ends. */
typedef void (*tenfold_reading_callback)(const tenfold_reading *reading, void *user_data);

/* Collective over `communicator`, which is duplicated. Uses "threads" and "memory". MPI must have been initialised,
 * with MPI_THREAD_FUNNELED or above if threads are to be used. */
TENFOLD_API tenfold_status tenfold_context_create(MPI_Comm communicator, const tenfold_options *options,
                                                  tenfold_context **context);
TENFOLD_API tenfold_status tenfold_context_create_fortran(MPI_Fint communicator, const tenfold_options *options,
                                                          tenfold_context **context);
/* A context of this process alone, which never calls MPI and does not need it initialised. Uses the same options.
 */
TENFOLD_API tenfold_status tenfold_context_create_local(const tenfold_options *options, tenfold_context **context);
TENFOLD_API void tenfold_context_set_progress(tenfold_context *context, tenfold_progress_callback callback,
                                              void *user_data);
TENFOLD_API void tenfold_context_set_reading_progress(tenfold_context *context, tenfold_reading_callback callback,
                                                      void *user_data);
/* Collective. */
TENFOLD_API void tenfold_context_free(tenfold_context *context);

/* ---- Reports: a call's summary, as a JSON object that is the same on every process but for its times, "threads" and
 * "kernel". Wherever a report is returned, its address may be NULL. */

TENFOLD_API const char *tenfold_report_json(const tenfold_report *report);
/* `path` is a key, or keys and indices joined by dots: "relative_error", "seconds.solve", "history.0". What is absent
 * or of another type gives NaN, NULL and 0. */
TENFOLD_API double tenfold_report_number(const tenfold_report *report, const char *path);
TENFOLD_API const char *tenfold_report_text(const tenfold_report *report, const char *path);
TENFOLD_API int64_t tenfold_report_length(const tenfold_report *report, const char *path);
TENFOLD_API void tenfold_report_free(tenfold_report *report);

/* ---- Tensors. NaN marks a missing entry. */

/* A tensor of zeros, to be filled in through tenfold_tensor_block. Uses the options "grid" and "order". */
TENFOLD_API tenfold_status tenfold_tensor_create(tenfold_context *context, tenfold_dtype dtype, int order,
                                                 const int64_t *shape, const tenfold_options *options,
                                                 tenfold_tensor **tensor);
/* A tensor over the caller's own blocks, which must form a Cartesian partition and outlive it. `offsets`, `extents`,
 * `strides` and `data` are local. Strides count elements; NULL means dense in C order. The data is never changed, and
 * may be changed by the caller between calls. A call copies it only if it is not dense in C or Fortran order, has
 * missing entries, or is of extreme magnitude. A process may lend nothing: with an extent of 0, or with NULL `extents`
 * and `data`. If no grid has room for such processes beside the others' blocks, each call copies the tensor too. */
TENFOLD_API tenfold_status tenfold_tensor_lend(tenfold_context *context, tenfold_dtype dtype, int order,
                                               const int64_t *shape, const int64_t *offsets, const int64_t *extents,
                                               const int64_t *strides, const void *data, tenfold_tensor **tensor);
/* Writes a box of an array into `values`, densely and in C order, and returns 0; or returns anything else to fail the
 * call. `name` is that of an archive's variable, and NULL for a tensor. It runs on the calling thread. */
typedef int (*tenfold_box_callback)(const char *name, const int64_t *offsets, const int64_t *extents, void *values,
                                    void *user_data);
/* A tensor that is streamed from a callback, which each process asks for parts of its own block in each pass. `chunks`
 * is the shape of what the source decodes whole, or NULL. Uses the options "grid" and "memory". */
TENFOLD_API tenfold_status tenfold_tensor_from_callback(tenfold_context *context, tenfold_dtype dtype, int order,
                                                        const int64_t *shape, const int64_t *chunks,
                                                        tenfold_box_callback callback, void *user_data,
                                                        const tenfold_options *options, tenfold_tensor **tensor);
/* A sparse tensor with a copy of so many entries. `count`, `indices` and `values` are local: any process may give any
 * entry. `indices` has `order` numbers for each. Uses the options "unlisted", "grid" and "storage". Where unlisted
 * entries are zeros, repeated ones add up. Where they are missing, a repeated one is refused. */
TENFOLD_API tenfold_status tenfold_tensor_from_entries(tenfold_context *context, tenfold_dtype dtype, int order,
                                                       const int64_t *shape, int64_t count, const int64_t *indices,
                                                       const void *values, const tenfold_options *options,
                                                       tenfold_tensor **tensor);
/* Uses the options "dataset", "modes", "dates", "files", "join", "missing-value", "shape", "dtype", "order",
 * "index-base", "unlisted", "grid", "storage" and "memory". With "files", the path is NULL. By default the tensor is
 * dense, or sparse if its file lists entries and only that fits. If "storage" is "stream", later calls read the file,
 * which must stay as it is, and the first of them refuses an infinite entry. They keep to this "memory" unless they are
 * given another. */
TENFOLD_API tenfold_status tenfold_tensor_read(tenfold_context *context, const char *path,
                                               const tenfold_options *options, tenfold_tensor **tensor);
/* The same for a fit of that kind with these options, from files that are stacked or joined in this order. It refuses
 * bad options and a lack of memory as early as it can, and by default makes the tensor sparse where that fit is then
 * cheaper. */
TENFOLD_API tenfold_status tenfold_tensor_read_to_fit(tenfold_context *context, int64_t count, const char *const *paths,
                                                      tenfold_kind kind, const tenfold_options *options,
                                                      tenfold_tensor **tensor);
/* The same for a tensor that will be gone through only once or twice. By default it is streamed if its format allows,
 * or sparse where that is cheaper. Unless `model` is NULL, gaps are marked as its were, and a list of entries takes
 * from it the shape and the index base that it does not give itself. The option "by-position" stays with the tensor. */
TENFOLD_API tenfold_status tenfold_tensor_open_beside(tenfold_context *context, int64_t count, const char *const *paths,
                                                      const tenfold_model *model, const tenfold_options *options,
                                                      tenfold_tensor **tensor);
/* The extension chooses the format. The file appears whole or not at all. */
TENFOLD_API tenfold_status tenfold_tensor_write(const tenfold_tensor *tensor, const char *path);

TENFOLD_API int tenfold_tensor_order(const tenfold_tensor *tensor);
TENFOLD_API const int64_t *tenfold_tensor_shape(const tenfold_tensor *tensor);
TENFOLD_API tenfold_dtype tenfold_tensor_dtype(const tenfold_tensor *tensor);
/* "dense", "stream" or "sparse". */
TENFOLD_API const char *tenfold_tensor_storage(const tenfold_tensor *tensor);
/* Names its modes and their indices, which its models then remember. `names` is a JSON object with "modes" and
 * "variables", as in a model file's "meta". */
TENFOLD_API tenfold_status tenfold_tensor_set_names(tenfold_tensor *tensor, const char *names);
/* Makes a matrix stand for PARAFAC2's slices, one below the other, which have so many rows each. */
TENFOLD_API tenfold_status tenfold_tensor_set_slices(tenfold_tensor *tensor, int64_t count, const int64_t *lengths);
/* One that stands for these tensors in a coupled fit or its projection, and is good for nothing else. They must outlive
 * it. From then on, messages call one that came from no file "part k". */
TENFOLD_API tenfold_status tenfold_tensor_couple(int64_t count, const tenfold_tensor *const *parts,
                                                 tenfold_tensor **tensor);
/* Describes a long table of so many `entries` that the caller holds, as a file's would be. In its `description`, each
 * mode has its distinct "labels", and "is_unordered" if these are texts to be put in order. Reports the description
 * for tenfold_tensor_set_names, each mode's "places", which are the indices of the labels as they were given, and the
 * "storage" that suits. `model` is as for tenfold_tensor_open_beside. Uses the options "dates", "unlisted", "dtype",
 * "fix", "along" and "by-position". */
TENFOLD_API tenfold_status tenfold_table_describe(tenfold_context *context, const char *description, int64_t entries,
                                                  const tenfold_model *model, const tenfold_options *options,
                                                  tenfold_report **report);
/* Whether it was read from that file, under any name. */
TENFOLD_API int tenfold_tensor_uses_file(const tenfold_tensor *tensor, const char *path);
/* Lets later fits centre and scale a tensor that the library holds in place, and not in each pass. That is faster, but
 * restores its entries only to within rounding. A lent tensor stays as it is. Every process must make the call. */
TENFOLD_API void tenfold_tensor_allow_overwrite(tenfold_tensor *tensor);
/* This process's block, to read or write; of a lent tensor, the caller's own, and of a streamed or sparse one, NULL.
 * Each array, unless NULL, receives one number for each mode. */
TENFOLD_API void *tenfold_tensor_block(tenfold_tensor *tensor, int64_t *offsets, int64_t *extents, int64_t *strides);
/* Copies any part of the tensor into `values`. The last three arguments are local. NULL `offsets` and `extents` ask
 * for the whole, and NULL `values` for nothing. */
TENFOLD_API tenfold_status tenfold_tensor_gather(const tenfold_tensor *tensor, const int64_t *offsets,
                                                 const int64_t *extents, void *values);
/* Reports "shape", "dtype", "norm", "missing", "storage", "device" and "passes", and with the option "n-rank" also
 * "n_rank", to within "n-rank-tol". */
TENFOLD_API tenfold_status tenfold_tensor_describe(tenfold_tensor *tensor, const tenfold_options *options,
                                                   tenfold_report **report);
TENFOLD_API void tenfold_tensor_free(tenfold_tensor *tensor);

/* ---- Models. Their numbers are passed in double precision: as double for a real model, and as pairs of doubles for a
 * complex one. A model is paired with a tensor or another model by name and label, where both have them. */

/* A CP model from whole factors of shape[n] × rank. NULL `weights` are ones. */
TENFOLD_API tenfold_status tenfold_model_create_cp(tenfold_context *context, tenfold_dtype dtype, int order,
                                                   const int64_t *shape, int64_t rank, const double *weights,
                                                   const void *const *factors, tenfold_model **model);
/* A Tucker model, which has one term, or one of block terms. Term r has a whole core whose shape is `ranks[r × order]`
 * onwards, and that many columns in each factor. */
TENFOLD_API tenfold_status tenfold_model_create_terms(tenfold_context *context, tenfold_kind kind, tenfold_dtype dtype,
                                                      int order, const int64_t *shape, int64_t terms,
                                                      const int64_t *ranks, const void *const *cores,
                                                      const void *const *factors, tenfold_model **model);
TENFOLD_API tenfold_status tenfold_model_read(tenfold_context *context, const char *path, tenfold_model **model);
/* As tenfold_tensor_write. The numbers are written as they are, so a model that the caller made keeps its scaling. */
TENFOLD_API tenfold_status tenfold_model_write(const tenfold_model *model, const char *path);

TENFOLD_API tenfold_kind tenfold_model_kind(const tenfold_model *model);
TENFOLD_API int tenfold_model_order(const tenfold_model *model);
TENFOLD_API const int64_t *tenfold_model_shape(const tenfold_model *model);
/* The type of the tensor that it models. */
TENFOLD_API tenfold_dtype tenfold_model_dtype(const tenfold_model *model);
/* The number of components or block terms, or 1 for Tucker. */
TENFOLD_API int64_t tenfold_model_terms(const tenfold_model *model);
/* How many columns a term has in a mode's factor. The terms' columns stand side by side. */
TENFOLD_API int64_t tenfold_model_term_rank(const tenfold_model *model, int64_t term, int mode);
/* The components' weights; NULL for Tucker and block terms. */
TENFOLD_API const double *tenfold_model_weights(const tenfold_model *model);
/* Copy a whole factor or core into `values`, which is local, and NULL on a process that does not want it. */
TENFOLD_API tenfold_status tenfold_model_factor(const tenfold_model *model, int mode, void *values);
TENFOLD_API tenfold_status tenfold_model_core(const tenfold_model *model, int64_t term, void *values);
/* The same for the bounds of a factor's 95% intervals, which only the option "bootstrap" gives it. */
TENFOLD_API tenfold_status tenfold_model_intervals(const tenfold_model *model, int mode, void *lower, void *upper);

/* A model stands for offset + scale × terms. Each of the two has the tensor's order, and a length of 1 in the modes
 * along which it is repeated. `shape` and `values` are local, and may be NULL. Without centring and scaling they are 0
 * and 1. */
TENFOLD_API tenfold_status tenfold_model_offset(const tenfold_model *model, int64_t *shape, void *values);
TENFOLD_API tenfold_status tenfold_model_scale(const tenfold_model *model, int64_t *shape, double *values);
/* From now on, a packed model is held and written with a plain core and factors. */
TENFOLD_API tenfold_status tenfold_model_unpack(tenfold_model *model);
TENFOLD_API tenfold_status tenfold_model_describe(const tenfold_model *model, tenfold_report **report);
/* Reports all that it remembers: the "summary" and "options" of its making, and its tensor's "modes" and "variables".
 */
TENFOLD_API tenfold_status tenfold_model_meta(const tenfold_model *model, tenfold_report **report);
/* The model as a tensor in the user's units, or with the option "slice" a part of it. A model that remembers where its
 * tensor had gaps gives NaN there, unless "no-mask" is set. If "storage" is "stream", the tensor keeps a copy
 * of the model and computes its entries in each pass. With "at", it is a vector of the values at that file's places. */
TENFOLD_API tenfold_status tenfold_model_reconstruct(const tenfold_model *model, const tenfold_options *options,
                                                     tenfold_tensor **tensor);
/* The same values, in double precision, at so many places, each of `order` indices. All but the model is local. Every
 * process holds the whole model during the call. */
TENFOLD_API tenfold_status tenfold_model_values(const tenfold_model *model, int64_t count, const int64_t *indices,
                                                void *values);
/* Gives the missing entries of a tensor that the library owns the model's values. Reports "filled". */
TENFOLD_API tenfold_status tenfold_model_fill(const tenfold_model *model, tenfold_tensor *tensor,
                                              tenfold_report **report);
/* Reports "relative_error", of the tensor as the model centres and scales it, and "max_error". Uses the options
 * "by", "by-position", "loss", "weights" and "memory". */
TENFOLD_API tenfold_status tenfold_model_assess(const tenfold_model *model, tenfold_tensor *tensor,
                                                const tenfold_options *options, tenfold_report **report);
/* How many parts a coupled or PARAFAC2 model has, and 0 for any other. Local. */
TENFOLD_API int64_t tenfold_model_part_count(const tenfold_model *model);
/* One of them, as a CP model with the components in their order. The calls that give or judge a model's values take
 * only that. */
TENFOLD_API tenfold_status tenfold_model_part(const tenfold_model *model, int64_t number, tenfold_model **part);
/* A model of new samples: this one, with the factor of the mode "along" fitted to them. It uses the model's centring,
 * loss and constraints, and the option "weights". Reports what tenfold_model_assess does by that mode, judged against
 * the model's own samples. Give tenfold_tensor_open_beside the same "along", even if it is 0. */
TENFOLD_API tenfold_status tenfold_model_project(const tenfold_model *model, tenfold_tensor *samples,
                                                 const tenfold_options *options, tenfold_model **projected,
                                                 tenfold_report **report);

/* Reports "match_score" and "permutation": term r of `a` matches term permutation[r] of `b`. Uses the options
 * "skip" and "by-position". */
TENFOLD_API tenfold_status tenfold_model_match(const tenfold_model *a, const tenfold_model *b,
                                               const tenfold_options *options, tenfold_report **report);
TENFOLD_API void tenfold_model_free(tenfold_model *model);

/* ---- Files */

/* Whether a file holds a model rather than a tensor. Takes the options of tenfold_tensor_read. */
TENFOLD_API tenfold_status tenfold_file_holds_model(tenfold_context *context, const char *path,
                                                    const tenfold_options *options, int *holds_model);
/* Finds out, before the work, whether a model or a tensor could be written there. Leaves no trace. */
TENFOLD_API tenfold_status tenfold_file_check_output(tenfold_context *context, const char *path, int for_model);

/* ---- Decompositions. A tensor that the library owns is rescaled and filled in place, and restored before the call
 * returns; it is copied where rescaling would lose digits. A fit refuses the options of other commands. It takes those
 * that made its context and its tensor, unless "threads", "dtype", "shape" or "grid" contradicts them. With the
 * option "device" set to "gpu", a fit works on a copy of the tensor on each process's GPU, during the call. */

/* Fits a model of the size that the option "rank" (CP), "ranks" or "error" (Tucker), or "blocks" gives. `start` is
 * NULL, or a model to start from in place of the option "init". */
TENFOLD_API tenfold_status tenfold_decompose(tenfold_tensor *tensor, tenfold_kind kind, const tenfold_options *options,
                                             const tenfold_model *start, tenfold_model **model,
                                             tenfold_report **report);
/* Fits models of the option "kind" up to "max-rank". Reports "candidates" and "suggested", and returns the suggested
 * model. */
TENFOLD_API tenfold_status tenfold_choose_rank(tenfold_tensor *tensor, const tenfold_options *options,
                                               tenfold_model **model, tenfold_report **report);
/* A planted tensor and, unless `truth` is NULL, its model. Uses the options "shape", "noise", "collinearity", "dtype",
 * "seed", "grid" and the model's size, and for a sparse one "entries", "skew" and "unlisted". */
TENFOLD_API tenfold_status tenfold_generate(tenfold_context *context, tenfold_kind kind, const tenfold_options *options,
                                            tenfold_tensor **tensor, tenfold_model **truth);
/* Sizes a decomposition of files from their headers alone, on as many processes as the option "processes" says. With no
 * files, the options "shape" and "dtype" describe the tensor. With "max-rank" it sizes tenfold_choose_rank. Without
 * "processes" it sizes the job for this context, and if its memory would not do, reports why in "shortage". */
TENFOLD_API tenfold_status tenfold_estimate_files(tenfold_context *context, int64_t count, const char *const *paths,
                                                  tenfold_kind kind, const tenfold_options *options,
                                                  tenfold_report **report);
/* Generates a tensor in memory, decomposes it, and reports where the time went. */
TENFOLD_API tenfold_status tenfold_bench(tenfold_context *context, tenfold_kind kind, const tenfold_options *options,
                                         tenfold_report **report);

/* ---- Archives: folders that hold whole datasets, within the bounds of the options "error", "max-error" and
 * "max-relative-error". Where a variable is a tensor, tenfold_tensor_read takes an archive as it does a file. */

/* Whether the path is that of one. */
TENFOLD_API int tenfold_is_archive(const char *path);
/* Makes one of NetCDF files, or with the option "append" adds their steps. Uses "dataset", "files", "join", "window",
 * "memory" and "time-limit" too. If it reports a "stop", the archive is as it was, and the same call goes on. */
TENFOLD_API tenfold_status tenfold_archive_files(tenfold_context *context, int64_t count, const char *const *paths,
                                                 const char *path, const tenfold_options *options,
                                                 tenfold_report **report);
/* The same for the variables of a `schema`, in JSON. Any process may ask the callback for any box, of items as they are
 * stored. An item that is a text is its address and then its length as an int64_t, and is copied at once. */
TENFOLD_API tenfold_status tenfold_archive_arrays(tenfold_context *context, const char *schema,
                                                  tenfold_box_callback callback, void *user_data, const char *path,
                                                  const tenfold_options *options, tenfold_report **report);

/* One to read, as it is now. With the option "memory", the tiles that it keeps stay within that. */
TENFOLD_API tenfold_status tenfold_archive_open(tenfold_context *context, const char *path,
                                                const tenfold_options *options, tenfold_archive **archive);
/* Reports "steps", "bytes", and each variable's promise and errors. */
TENFOLD_API tenfold_status tenfold_archive_describe(const tenfold_archive *archive, tenfold_report **report);
/* Reports its schema, in which each variable has the shape of its "tiles", and how many tiles it has "decoded". */
TENFOLD_API tenfold_status tenfold_archive_schema(const tenfold_archive *archive, tenfold_report **report);
/* Gives a variable's stored items at counts[n] ascending indices of each dimension n, whose lists follow each other in
 * `indices`. All but the archive is local. The bytes of texts last until the next call. */
TENFOLD_API tenfold_status tenfold_archive_read(tenfold_archive *archive, const char *name, const int64_t *counts,
                                                const int64_t *indices, void *values);
/* Writes it as a NetCDF-4 file. Uses the options "dataset", "slice" and "memory". */
TENFOLD_API tenfold_status tenfold_archive_restore(const tenfold_archive *archive, const char *path,
                                                   const tenfold_options *options, tenfold_report **report);
/* Measures it against files that have some of its steps, and reports whether each promise "holds". */
TENFOLD_API tenfold_status tenfold_archive_compare(const tenfold_archive *archive, int64_t count,
                                                   const char *const *paths, const tenfold_options *options,
                                                   tenfold_report **report);
TENFOLD_API void tenfold_archive_free(tenfold_archive *archive);

/* Makes an archive that a simulation adds to step by step, or goes on with one. Uses the bounds, "window" and "memory".
 */
TENFOLD_API tenfold_status tenfold_writer_open(tenfold_context *context, const char *path,
                                               const tenfold_options *options, tenfold_writer **writer);
/* Attributes are set before the first step ends. `variable` is "" for one of the archive's own. */
TENFOLD_API tenfold_status tenfold_writer_set_text(tenfold_writer *writer, const char *variable, const char *name,
                                                   const char *text);
TENFOLD_API tenfold_status tenfold_writer_set_number(tenfold_writer *writer, const char *variable, const char *name,
                                                     double number);
/* Copies a real tensor as a variable of the present step, if `dimensions` is as "time,z,y,x". Without "time" it is one
 * that has no steps, such as a coordinate. All variables are put before the first step ends. */
TENFOLD_API tenfold_status tenfold_writer_put(tenfold_writer *writer, const char *name, const char *dimensions,
                                              const tenfold_tensor *tensor);
/* Times must rise. A step that is refused is dropped. Steps are held until a window is full. */
TENFOLD_API tenfold_status tenfold_writer_end_step(tenfold_writer *writer, double time);
/* Puts the steps that are held into the archive, as a simulation should whenever it saves its own state. */
TENFOLD_API tenfold_status tenfold_writer_flush(tenfold_writer *writer);
/* Drops the steps after that time, for a simulation that restarts from it. */
TENFOLD_API tenfold_status tenfold_writer_rewind(tenfold_writer *writer, double time);
/* Flushes, reports as tenfold_archive_describe does, and frees the writer even if it fails. */
TENFOLD_API tenfold_status tenfold_writer_close(tenfold_writer *writer, tenfold_report **report);

/* ---- Tensor algebra. Arithmetic refuses a tensor with a missing or infinite entry, which unfolding, folding and
 * slicing carry along. All but slicing hold a streamed operand in memory. Matrices and vectors are whole on every
 * process, and all operands are of one type. */

/* The entrywise p-norm, for p ≥ 1 or INFINITY. */
TENFOLD_API tenfold_status tenfold_norm(const tenfold_tensor *tensor, double p, double *norm);
/* Σ conj(a) b, as its real and imaginary parts. */
TENFOLD_API tenfold_status tenfold_inner(const tenfold_tensor *a, const tenfold_tensor *b, double product[2]);
TENFOLD_API tenfold_status tenfold_hadamard(const tenfold_tensor *a, const tenfold_tensor *b, tenfold_tensor **product);
/* vectors[0] ∘ … ∘ vectors[order − 1], where vectors[n] has shape[n] entries. */
TENFOLD_API tenfold_status tenfold_outer(tenfold_context *context, tenfold_dtype dtype, int order, const int64_t *shape,
                                         const void *const *vectors, tenfold_tensor **product);
/* X ×ₙ matrix, where the matrix is rows × shape[mode]. */
TENFOLD_API tenfold_status tenfold_mode_product(const tenfold_tensor *tensor, int mode, int64_t rows,
                                                const void *matrix, tenfold_tensor **product);
/* X₍ₙ₎ conj(Khatri-Rao product of the other factors), shape[mode] × rank. factors[mode] is not read. */
TENFOLD_API tenfold_status tenfold_mttkrp(const tenfold_tensor *tensor, int mode, int64_t rank,
                                          const void *const *factors, void *product);
/* X₍ₙ₎ as a tensor of order 2. Its columns run through the other modes with the lowest mode fastest, so that a CP
 * model has X₍₀₎ = A (C ⊙ B)ᵀ. */
TENFOLD_API tenfold_status tenfold_unfold(const tenfold_tensor *tensor, int mode, tenfold_tensor **unfolding);
TENFOLD_API tenfold_status tenfold_fold(const tenfold_tensor *unfolding, int mode, int order, const int64_t *shape,
                                        tenfold_tensor **tensor);
/* The part that a NumPy-style slice such as "0:10,:,3" selects. A label may stand for its index. */
TENFOLD_API tenfold_status tenfold_subtensor(const tenfold_tensor *tensor, const char *slice, tenfold_tensor **part);

/* These three are local. In both products the row index of `b` runs fastest. */
TENFOLD_API tenfold_status tenfold_kronecker(tenfold_dtype dtype, int64_t a_rows, int64_t a_columns, const void *a,
                                             int64_t b_rows, int64_t b_columns, const void *b, void *product);
TENFOLD_API tenfold_status tenfold_khatri_rao(tenfold_dtype dtype, int64_t columns, int64_t a_rows, const void *a,
                                              int64_t b_rows, const void *b, void *product);
/* Singular values below the largest times max(rows, columns) times the type's precision count as zero. */
TENFOLD_API tenfold_status tenfold_pseudo_inverse(tenfold_dtype dtype, int64_t rows, int64_t columns,
                                                  const void *values, void *inverse);

#ifdef __cplusplus
}
#endif

#endif
