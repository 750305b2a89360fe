/* Each process's share of a text file: a run of whole lines. */
#pragma once

#include "dist/team.h"

/* Where a word or a row starts. */
typedef struct text_place {
    int64_t offset, line;
} text_place;

/* A fault in that line. */
#define INVALID_LINE(line, format, ...) INVALID("line %lld: " format, (long long)(line), __VA_ARGS__)

typedef struct text_share {
    text_place start;
    int64_t end;   /* an offset */
    int64_t lines; /* at most */
} text_share;

/* Cuts what follows `start` into shares that follow each other. The root gets it all if it is to be `alone`, or if some
 * process does not see the file. Collective. */
MUST_CHECK tenfold_status text_share_find(team *crew, const char *path, int64_t file_bytes, text_place start,
                                          bool alone, text_share *result);
