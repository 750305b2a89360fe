/* A text file as a run of words, parted by blanks, line ends of any kind, and comments from #, % or // on. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/pool.h"

enum { END_OF_TEXT = 0x1a }; /* which DOS editors append */

/* Where a word starts. */
typedef struct word_place {
    int64_t offset, line;
} word_place;

typedef struct words {
    FILE *source;
    char word[400]; /* the one to be taken next; empty at the end of the file */
    word_place place;
    int64_t taken_line; /* that of the word before */
    int letter;         /* the first that has not been looked at... */
    word_place cursor;  /* ...and its place */
} words;

/* Whether a file that starts with these bytes is text. */
bool words_look_like_text(const char *bytes, int64_t length);
/* Whether it is text in cells, parted by commas, semicolons or tabs, and not numbers parted by blanks. */
bool words_look_like_table(const char *bytes, int64_t length);
/* That of the byte-order mark which these bytes start with, or 0. */
int words_mark_length(const char *bytes, int64_t length);

MUST_CHECK tenfold_status words_open(pool *owner, const char *path, words *text);
MUST_CHECK tenfold_status words_seek(words *text, word_place place);
MUST_CHECK tenfold_status words_skip(words *text);

/* Whether the next word stands on the same line as the last one. */
static inline bool words_continue_line(const words *text) {
    return *text->word && text->place.line == text->taken_line;
}

/* Whether the next word is the keyword, in any case. */
bool words_are_at(const words *text, const char *keyword);

/* Both know Fortran's exponents, and no locale. A whole number may be written as a real, as numpy.savetxt does. */
MUST_CHECK tenfold_status words_take_real(words *text, double *value);
MUST_CHECK tenfold_status words_take_whole(words *text, const char *what, int64_t least, int64_t most, int64_t *value);

/* A fault in that line. */
#define INVALID_LINE(line, format, ...) INVALID("line %lld: " format, (long long)(line), __VA_ARGS__)
