/* Counted work: a measure of time that no machine, grid or kernel affects. Budgets are stated in it, and long
 * computations poll by it for a reason to stop, so that all processes do so at the same place. */
#pragma once

#include "base/status.h"

struct team;

/* Work is in flops, of which a core does about this many in a second on the solvers' small matrices. */
static const double WORK_PER_SECOND = 1e10;

typedef struct work_counter {
    double done, at_latest_poll;
    double poll_every;                     /* for each process */
    tenfold_status (*poll)(void *context); /* collective; may be NULL */
    void *context;
    int holds; /* see WITHOUT_POLLS */
} work_counter;

/* Announces work that the team is about to share, with the same figure on every process. Polls first if one is due,
 * and returns the poll's status. Collective. */
MUST_CHECK tenfold_status work_announce(struct team *crew, double flops);
/* The next announcement will not poll. */
void work_postpone_poll(struct team *crew);

/* An errand that this thread runs after each so much work, whichever team announces it, and also where polls are held.
 * It cannot stop the work. All zeros is none. */
typedef struct errand {
    void (*run)(void *context);
    void *context;
    double every;
} errand;
void work_set_errand(errand task);

/* Makes a call that must not be stopped halfway, and gives its status. */
#define WITHOUT_POLLS(crew, call) (work_hold_polls(crew), work_resume_polls(crew, call))
void work_hold_polls(struct team *crew);
MUST_CHECK tenfold_status work_resume_polls(struct team *crew, tenfold_status status);

/* That of multiplying so many entries by a matrix of that width. */
double work_of_pass(tenfold_dtype type, double entries, double width);
