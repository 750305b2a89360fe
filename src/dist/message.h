/* One collective of MPI, described well enough that a process can take part in it without its data. */
#pragma once

#include "dist/team.h"

typedef enum message_kind {
    TOTAL,        /* a sum over the whole team that also tells of failures: see routine.h */
    REDUCTION,    /* to `root`, or TO_ALL */
    BROADCAST,    /* from `root`, of bytes */
    SCATTERED_SUM /* each process gets the sum of its own columns */
} message_kind;

enum { TO_ALL = -1 };

typedef struct message {
    message_kind kind;
    group within;
    int root;
    MPI_Op op;
    bool is_single; /* the precision of its real numbers */
    int64_t rows;   /* which may differ between the groups of a team */
    int64_t width;  /* in real numbers or bytes, the same in all; for a scattered sum, that of one process's columns */
    int64_t length; /* of the mode whose rows those are; anything that is the same in all, and changes with them */
} message;

/* A message of so many real numbers or bytes on every process. */
static inline message message_of(message_kind kind, const group *within, int root, int64_t count) {
    return (message){kind, *within, root, MPI_SUM, .rows = 1, .width = count};
}

/* Whether two are the same collective. Every process of the team finds the same. */
bool messages_match(const message *a, const message *b);

/* Takes part with dense `data`, in place. With NULL it gives zeros and drops the result. It cannot fail. */
void message_send(const message *m, void *data);
/* The same for a scattered sum of double precision, whose terms lie side by side in the rows of `all`. Where those are
 * too short, zeros complete them. */
void message_scatter(const message *m, matrix all, matrix own);
