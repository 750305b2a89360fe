/* The labels of a table's mode. They are a JSON object, from each label's text to its index. */
#pragma once

#include "base/json.h"

/* Refuses a label that is empty or not UTF-8. */
MUST_CHECK tenfold_status labels_add(json_t *labels, const char *text);
/* Gives the labels their indices: numbers by their values, and then texts by their code points. Two spellings of one
 * number share an index. Appends the labels to `in_order`, as numbers if all are. */
MUST_CHECK tenfold_status labels_sort(json_t *labels, char delimiter, json_t *in_order);
/* -1 for an unknown label. */
int64_t labels_index(const json_t *labels, const char *text);
