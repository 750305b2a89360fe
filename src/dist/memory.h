/* Whether a team's memory will do, where the processes of a node share it. */
#pragma once

#include "base/ceiling.h"
#include "dist/team.h"

/* What this process has now, and what the libraries will touch of their code and buffers once the work begins. */
double memory_taken(const team *crew);

/* The end of a sentence, "needs ... of memory ...", or nothing where there is enough. */
typedef struct shortage {
    char text[200];
} shortage;

/* Whether each process can have its own number of `bytes` more. Collective, with the same result everywhere. */
MUST_CHECK tenfold_status team_find_shortage(team *crew, double bytes, shortage *result);
/* The same, as a refusal of `what`. */
MUST_CHECK tenfold_status team_check_memory(team *crew, double bytes, const char *what);

/* The same, and then puts a ceiling on each process until `owner` is released. A process may take all that its limits
 * leave, and prefers to stay within its share of that. Collective. */
MUST_CHECK tenfold_status team_limit_memory(pool *owner, team *crew, double bytes, const char *what, ceiling **result);
