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

/* Appends all the processes' labels to `in_order`: numbers by their values, and then texts by their code points. They
 * are numbers there if all are. Two spellings of one number are one label. `numbering` receives the place of each of
 * this process's. Collective. */
MUST_CHECK tenfold_status labels_sort(team *crew, label_set *own, char delimiter, json_t *in_order, int32_t *numbering);
/* Finds the place of each label of one JSON array in another, or sets `stranger` to the first that has none. Local. */
MUST_CHECK tenfold_status labels_match(const json_t *labels, const json_t *known, int32_t *places,
                                       const json_t **stranger);
