/* Labels that look the same. Without utf8proc, only those that differ by blanks or by the case of ASCII letters. */
#pragma once

#include "base/pool.h"

/* The first two texts, by their code points, that differ only by case, spaces or Unicode form; or else NULL. */
MUST_CHECK tenfold_status find_twins(int64_t count, const char *const *texts, const char *twins[2]);
