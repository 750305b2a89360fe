/* Users' text on a terminal, which would take control characters for commands. The program shares this. */
#pragma once

#include <stdio.h>

enum { ESCAPE_BYTES = 8 };

/* Writes the next byte of a text as it is, or a control character as \x1b. Returns the rest of the text. */
static inline const char *printable_next(const char *text, char shown[ESCAPE_BYTES]) {
    unsigned char first = (unsigned char)text[0];
    int is_two_bytes = first == 0xc2 && (unsigned char)text[1] >= 0x80 && (unsigned char)text[1] < 0xa0;
    unsigned char letter = (unsigned char)text[is_two_bytes];
    snprintf(shown, ESCAPE_BYTES, is_two_bytes || letter < ' ' || letter == 0x7f ? "\\x%02x" : "%c", letter);
    return text + 1 + is_two_bytes;
}

/* Cuts it short if it does not fit. */
static inline void printable_copy(const char *text, size_t capacity, char *result) {
    size_t used = 0;
    *result = '\0';
    while (*text && used + ESCAPE_BYTES < capacity) {
        text = printable_next(text, result + used);
        while (result[used]) used++;
    }
}
