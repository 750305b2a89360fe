/* The loops of Newton's method on the rows of one factor, for each instruction set. They compute in double precision.
 *
 * With all else held, the model's value at an entry is m = a · z. Here a is the entry's row of the factor, and z its
 * row of the *design*, which the other factors and the cores make. */
#pragma once

#include "kernels/entries.h"
#include "kernels/loss.h"
#include "kernels/mask.h"

/* Entries or columns that are taken at a time: a few such arrays for eight rows stay in the first-level cache. */
enum { PANEL_COLUMNS = 192, PANEL_ROWS = 8 };

typedef struct design {
    int64_t width; /* of z, which is stored padded with zeros */
    int others;
    picked_rows other[MAX_ORDER]; /* their indices are not read. For CP their rows are padded */
    const double *scales;         /* CP's: z = scales ∗ the rows. Padded */
    /* Otherwise each term's rows give a Kronecker product, and those stand side by side. */
    int64_t terms, products;
    const int64_t *ranks; /* [term * others + k] */
    const double *cores;  /* [products][padded width], by which they are multiplied; NULL to leave them so */
} design;

typedef enum curvature_form {
    NO_CURVATURE,
    CURVATURE_TIMES_ROW, /* Σ curvature m z, which is H a */
    CURVATURE_PAIRS      /* H = Σ curvature z zᵀ */
} curvature_form;

/* What is summed for each row, and where in the row of sums. A place of -1 leaves it out. */
typedef struct row_job {
    loss loss;
    const loss_kind *kind;
    design design;
    const double *own; /* the rows a, padded */
    curvature_form form;
    int64_t slopes_at, curvatures_at; /* Σ slope z, and the form's */
    int64_t fit_at;                   /* Σ deviance, and then Σ (x − mean)² */
    bool fits_by_row;                 /* or else only their totals count */
} row_job;

/* Numbers of either precision at data[row * row_stride + offsets[column]]. */
typedef struct unfolded {
    const void *data;
    bool is_single;
    int64_t row_stride;
    const int64_t *offsets;
} unfolded;

/* Up to PANEL_COLUMNS columns of a dense block's unfolding. Its H has r ≤ s at s (s + 1) / 2 + r. */
typedef struct panel {
    int64_t first_row, end_row, columns;
    const int32_t *index[MAX_ORDER]; /* of each column, in the other modes */
    unfolded x, weights;             /* with no data, zeros and ones */
    const mask_word *mask;           /* at the places of x, or NULL */
    /* If set, column j counts toward H only where draws[j] is below its chance p = least_chance + leverage_chance ‖z‖²,
     * and then 1 / min(1, p) times. */
    const double *draws;
    double least_chance, leverage_chance;
    double *sums;
    int64_t sums_stride;
} panel;

/* The context of an entry_job whose `own` is the sums. Its H has r ≤ s at listed_pair_start(s) + r. */
typedef struct listed_rows {
    row_job rows;
    int64_t row_count;
    bool is_single;
    const double *weights; /* of each entry, or NULL */
    bool less_zeros;       /* sums what an entry adds to what a zero in its place would */
} listed_rows;

static inline int64_t listed_pair_start(int64_t s) {
    int64_t steps = s / WIDEST_VECTOR;
    return WIDEST_VECTOR * (steps + 1) * (WIDEST_VECTOR * steps / 2 + s % WIDEST_VECTOR);
}

/* For each row x, the minimum of ½ x (V + diag(diagonal)) xᵀ − x · (right + damping ∗ the present x − l1). */
typedef struct row_programs {
    int64_t size;
    const double *pairs;  /* V, packed as a panel's H */
    int64_t pairs_stride; /* 0 if all rows have the same */
    const double *right, *diagonal, *damping;
    double *x;
    int64_t right_stride, x_stride;
    double l1;
    bool nonneg; /* which any l1 needs */
} row_programs;

/* Of the workspaces, in numbers. They are aligned to a cache line. */
static inline int64_t rows_workspace(const row_job *job) {
    int64_t width = padded_width(job->design.width);
    int64_t pairs = job->form == CURVATURE_PAIRS ? padded_width(width * (width + 1) / 2) + WIDEST_VECTOR : 0;
    return PANEL_COLUMNS * (2 * width + pairs + 6 * PANEL_ROWS) +
           PANEL_ROWS * (width + padded_width(job->design.products));
}

static inline int64_t programs_workspace(int64_t size) {
    return WIDEST_VECTOR * size * (size + 8);
}

typedef struct row_loops {
    const loss_kind *losses[LOSS_COUNT];
    void (*add_panel)(const row_job *job, const panel *part, double *workspace);
    entry_loop *add_entries;
    /* Up to WIDEST_VECTOR rows from `first` on. Returns a bit for each that it has left as it was, unsolved. */
    unsigned (*solve_programs)(const row_programs *job, int64_t first, int count, double *workspace);
    double (*sum_logarithms)(int64_t count, const double *x);
} row_loops;

extern const row_loops rows_float64_baseline, rows_float64_avx2, rows_float64_avx512;

const row_loops *kernel_row_loops(const struct kernel *kernel);
