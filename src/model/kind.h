/* The kinds of model, in one table, and a model's size. Code asks what a kind is like, not which one it is. */
#pragma once

#include <stdbool.h>

#include "tenfold.h"

typedef struct kind_traits {
    const char *name;
    const char *size_option;
    bool has_cores;       /* or else a weight for each term, which has one column in each mode */
    bool has_one_term;    /* so there are none to tell apart or to match, and the core may be large */
    bool has_vector_mode; /* each term is a matrix in modes 0 and 1, times a vector in mode 2 */
    bool has_parts;       /* see stack.h */
    bool stacks_modes;    /* so its factors are not those of a tensor: see coupled.h */
    /* For advice: what a term is called, how to ask for less, and the constraints that keep terms from cancelling. */
    const char *term_name, *smaller, *steadying_constraints;
} kind_traits;

extern const kind_traits kind_table[];
extern const int kind_count;

/* How large a model is. */
typedef struct model_size {
    tenfold_kind kind;
    int64_t terms;
    const int64_t *ranks;      /* [term * order + mode]; NULL without cores */
    const struct stack *stack; /* NULL without parts */
} model_size;

#define CP_SIZE(rank) ((model_size){TENFOLD_CP, (rank), NULL, NULL})
#define TUCKER_SIZE(ranks) ((model_size){TENFOLD_TUCKER, 1, (ranks), NULL})

static inline const kind_traits *kind_of(const model_size *size) {
    return &kind_table[size->kind];
}

static inline const char *kind_name(tenfold_kind kind) {
    return kind_table[kind].name;
}
