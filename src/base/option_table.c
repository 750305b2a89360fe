#include "base/option_table.h"

#include <limits.h>
#include <math.h>

#include "base/sizes.h"

#define SOLVERS "cp tucker btd ll1 rank"
#define READERS SOLVERS " info compare convert reconstruct"
#define EVERY_COMMAND READERS " generate bench"

/* clang-format off */
const option_row option_table[] = {
    {{"rank", "R", NULL, "cp generate bench", "the number of CP components"},
     .type = OPTION_INTEGER, .least = 1, .most = 30000},
    {{"max-rank", "R", NULL, "rank", "try the ranks from 1 to R"},
     .type = OPTION_INTEGER, .least = 1, .most = 1000},
    {{"ranks", "R0,R1,...", NULL, "tucker generate bench", "the size of the Tucker core"},
     .type = OPTION_SIZES, .least = 1, .most = INT_MAX},
    {{"error", "E", NULL, "tucker bench", "find the smallest Tucker model whose relative error is at most E"},
     .type = OPTION_POSITIVE, .most = 1},
    {{"pack", NULL, NULL, "tucker", "quantise and code the model, for the smallest file that keeps the error"},
     .type = OPTION_FLAG},
    {{"max-error", "A", NULL, "tucker", "with --pack: no entry is off by more than A, in the tensor's units"},
     .type = OPTION_POSITIVE, .most = INFINITY},
    {{"blocks", "SIZES", NULL, "btd ll1 generate bench", "the terms' sizes: 3x3x3,2x4x3 for btd, and 2,3,4 for ll1"},
     .type = OPTION_TEXT},

    {{"method", "M", "auto", SOLVERS " bench", "the algorithm; auto is the fastest way to a good answer"},
     .type = OPTION_CHOICE, .choices = "auto als gd lbfgs gn hosvd sthosvd hooi"},
    {{"init", "START", "auto", SOLVERS " bench", "auto, random, svd, algebraic, purest, or a model file"},
     .type = OPTION_TEXT},
    {{"starts", "K", NULL, SOLVERS " bench", "keep the best of K starts"},
     .type = OPTION_INTEGER, .least = 1, .most = 1000},
    {{"seed", "N", "0", SOLVERS " generate bench", "the seed of all random numbers"},
     .type = OPTION_INTEGER, .least = 0, .most = INFINITY},
    {{"learning-rate", "RATE", NULL, "cp rank bench", "the fixed step of the method gd, in place of a line search"},
     .type = OPTION_POSITIVE, .most = INFINITY},
    {{"constraint", "[MODE:]KIND[=WEIGHT]", NULL, "cp ll1 rank bench",
      "nonneg, orthogonal, sparse or smooth, on one mode or all; may be repeated"},
     .type = OPTION_REPEATED},
    {{"fix", "MODE,...", NULL, "cp", "keep these factors of the starting model, and its order of components"},
     .type = OPTION_MODES, .most = MAX_ORDER},

    {{"center", "MODE,...", NULL, SOLVERS, "subtract the mean over these modes"},
     .type = OPTION_MODES, .most = MAX_ORDER},
    {{"scale", "MODE", NULL, SOLVERS, "then divide each slice of this mode by its root mean square"},
     .type = OPTION_MODES, .most = 1},
    {{"standardize", "MODE", NULL, SOLVERS, "give each slice of this mode a mean of 0 and a root mean square of 1"},
     .type = OPTION_MODES, .most = 1},
    {{"centre", "MODE,...", NULL, SOLVERS, "the same as --center"},
     .same_as = "center"},
    {{"standardise", "MODE", NULL, SOLVERS, "the same as --standardize"},
     .same_as = "standardize"},

    {{"max-iters", "N", "1000", SOLVERS " bench", "stop after N iterations"},
     .type = OPTION_INTEGER, .least = 0, .most = INFINITY},
    {{"tol", "T", "1e-6", SOLVERS " bench",
      "stop when the error changes by less than T times itself or is at rounding level; 0 for neither"},
     .type = OPTION_REAL, .least = 0, .most = INFINITY},
    {{"target-error", "E", NULL, SOLVERS " bench", "stop when the relative error is at most E"},
     .type = OPTION_REAL, .least = 0, .most = INFINITY},
    {{"step-tol", "S", NULL, SOLVERS " bench", "stop when the factors change by less than S, relatively"},
     .type = OPTION_REAL, .least = 0, .most = INFINITY},
    {{"time-limit", "SECONDS", NULL, SOLVERS " bench", "stop before this much time has passed"},
     .type = OPTION_POSITIVE, .most = INFINITY},
    {{"checkpoint", "FILE", NULL, SOLVERS, "save the state there, and go on from it if it exists"},
     .type = OPTION_TEXT},
    {{"checkpoint-every", "SECONDS", "600", SOLVERS, "the time between checkpoints"},
     .type = OPTION_REAL, .least = 0, .most = INFINITY},
    {{"processes", "P", NULL, SOLVERS " bench", "the number of processes that a dry run sizes the job for"},
     .type = OPTION_INTEGER, .least = 1, .most = INT_MAX},

    {{"slice", "SLICE", NULL, "reconstruct", "a NumPy-style part of the tensor, such as 0:10,:,3"},
     .type = OPTION_TEXT},
    {{"no-mask", NULL, NULL, "reconstruct", "give the model's values where its tensor had missing entries"},
     .type = OPTION_FLAG},
    {{"n-rank", NULL, NULL, "info", "also give the rank of each mode's unfolding"},
     .type = OPTION_FLAG},
    {{"n-rank-tol", "T", NULL, "info", "count the singular values above T times the largest; rounding level by default"},
     .type = OPTION_POSITIVE, .most = 1},
    {{"noise", "LEVEL", "0", "generate bench", "add Gaussian noise whose norm is LEVEL times the model's"},
     .type = OPTION_REAL, .least = 0, .most = 1e6},
    {{"collinearity", "C", NULL, "generate bench", "the cosine between any two columns of a factor"},
     .type = OPTION_REAL, .least = 0, .most = 1},

    {{"dataset", "NAME,...", NULL, READERS, "which array of a file that holds several; a few are stacked along a new mode"},
     .type = OPTION_TEXT},
    {{"files", "LIST", NULL, SOLVERS " info compare convert", "read the names of the tensor's files from LIST, one a line"},
     .type = OPTION_TEXT},
    {{"join", "MODE", NULL, READERS, "join the files along this mode of theirs, and do not stack them along a new one"},
     .type = OPTION_MODES, .most = 1},
    {{"missing-value", "V", NULL, READERS, "entries that are stored as V are missing"},
     .type = OPTION_REAL, .least = -INFINITY, .most = INFINITY},
    {{"shape", "I0xI1x...", NULL, EVERY_COMMAND, "the shape of a tensor that is generated, or whose file gives none"},
     .type = OPTION_SIZES, .least = 1, .most = INT_MAX},
    {{"dtype", "TYPE", NULL, EVERY_COMMAND,
      "float32, float64, complex64 or complex128: the type to compute in, and that of a raw file"},
     .type = OPTION_CHOICE, .choices = "float32 float64 complex64 complex128"},
    {{"order", "C|F", NULL, EVERY_COMMAND, "the memory order of a raw file or a generated tensor"},
     .type = OPTION_CHOICE, .choices = "C F"},
    {{"index-base", "0|1", NULL, READERS, "what the indices of a coordinate file count from"},
     .type = OPTION_INTEGER, .least = 0, .most = 1},
    {{"storage", "KIND", "auto", READERS,
      "dense holds the tensor in memory, and stream reads its file in each pass; auto is dense for a fit"},
     .type = OPTION_CHOICE, .choices = "auto dense stream"},
    {{"memory", "SIZE", NULL, READERS, "the most that each process may use, such as 300M or 8G; by default what is free"},
     .type = OPTION_BYTES},

    {{"grid", "P0xP1x...", NULL, EVERY_COMMAND, "the process grid; by default the one with the least work"},
     .type = OPTION_SIZES, .least = 1, .most = INT_MAX},
    {{"device", "KIND", "cpu", SOLVERS " bench", "where the tensor is held and contracted: cpu, or a gpu for each process"},
     .type = OPTION_CHOICE, .choices = "cpu gpu"},
    {{"threads", "N", NULL, EVERY_COMMAND, "threads in each process; by default its share of the cores it may use"},
     .type = OPTION_INTEGER, .least = 1, .most = 1024},
};
/* clang-format on */

const int option_count = COUNT_OF(option_table);
_Static_assert(COUNT_OF(option_table) <= OPTION_CAPACITY, "raise OPTION_CAPACITY");
