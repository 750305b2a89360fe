/* The labels of a table's mode. Each process numbers those of its own rows as they come, and then learns which index of
 * the tensor each stands for. */
#pragma once

#include "base/json.h"
#include "dist/team.h"

typedef struct label_set label_set;

/* These are local. */
MUST_CHECK tenfold_status labels_create(pool *owner, label_set **result);
void labels_clear(label_set *labels);
int64_t labels_count(const label_set *labels);
/* Fetches what labels_number will look at into the cache. */
void labels_expect(const label_set *labels, const char *text);
/* A label's number, which is the next one if it is new. Refuses one that is empty or not UTF-8. */
MUST_CHECK tenfold_status labels_number(label_set *labels, const char *text, int64_t *number);

typedef struct label_style {
    const char *title; /* for messages */
    char delimiter;
    const char *dates; /* the option, or NULL */
} label_style;

/* Gives a mode all the processes' labels, as labels_put_in_order does. `numbering` receives the place of each of this
 * process's. Collective. */
MUST_CHECK tenfold_status labels_sort(team *crew, label_set *own, label_style style, json_t *mode, json_t *notes,
                                      int32_t *numbering);
