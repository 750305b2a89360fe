/* Whether a team's memory will do, where the processes of a node share it. */
#pragma once

#include "base/ceiling.h"
#include "base/options.h"
#include "dist/team.h"

/* What this process has now, and what the libraries will touch of their code and buffers once the work begins. */
double memory_taken(const team *crew);

/* Takes the option "memory" for the rest of the public call, if it is given. */
void team_take_memory_option(team *crew, const tenfold_options *options);

/* The end of a sentence, "needs ... of memory ...", or nothing where there is enough. */
typedef struct shortage {
    char text[300];
    bool names_least_limit; /* it ends with the --memory that would do */
} shortage;

/* Whether each process can have its own number of `bytes` more. Collective, with the same result everywhere. */
MUST_CHECK tenfold_status team_find_shortage(team *crew, double bytes, shortage *result);
/* The same, as a refusal of `what`. */
MUST_CHECK tenfold_status team_check_memory(team *crew, double bytes, const char *what);
/* The same for a first step, whose advice leaves room for what comes `later`. */
MUST_CHECK tenfold_status team_check_memory_ahead(team *crew, double bytes, double later, const char *what);
/* The option "memory" under which this process could have so many bytes more, in units of M. */
double memory_option_for(const team *crew, double bytes);

/* The bytes more that every process can have without pressing on a limit. Collective. */
MUST_CHECK tenfold_status team_find_spare_memory(team *crew, double *bytes);

/* What a piece of work takes beyond what the process has. */
typedef struct memory_need {
    double least, most; /* the latter whatever the data turn out to be; 0 if it is not known */
} memory_need;

/* As team_check_memory for the least need, and then puts a ceiling on each process until `owner` is released. A process
 * may take all that its limits leave, and prefers to stay within its share of that. Collective. */
MUST_CHECK tenfold_status team_limit_memory(pool *owner, team *crew, memory_need need, const char *what,
                                            ceiling **result);
