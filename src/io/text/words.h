/* A text file as a run of words, parted by blanks, line ends of any kind, and comments from #, % or // on. */
#pragma once

#include <stdbool.h>

#include "io/listing/share.h"

enum { END_OF_TEXT = 0x1a }; /* which DOS editors append */

typedef struct words {
    int descriptor;
    int64_t end;    /* the offset at which the words end: that of the file's end, unless it is changed before a seek */
    char word[400]; /* the one to be taken next; empty at the end of the file */
    text_place place;
    int64_t taken_line; /* that of the word before */
    text_place cursor;  /* of the first letter that has not been looked at */
    char *buffer;       /* which has the letters from `next` to `filled`, and then a zero */
    const char *next, *filled;
} words;

/* Whether a file that starts with these bytes is text. */
bool words_look_like_text(const char *bytes, int64_t length);
/* Whether it is text in cells, parted by commas, semicolons or tabs, and not numbers parted by blanks. */
bool words_look_like_table(const char *bytes, int64_t length);
/* That of the byte-order mark which these bytes start with, or 0. */
int words_mark_length(const char *bytes, int64_t length);

MUST_CHECK tenfold_status words_open(pool *owner, const char *path, words *text);
MUST_CHECK tenfold_status words_seek(words *text, text_place place);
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
