#include "io/text/words.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "io/file.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";
enum { MARK_BYTES = sizeof byte_order_mark - 1 };

enum { LOWER_CASE = 0x20 }; /* strcasecmp would follow the locale, where I need not be the capital of i */

static bool ends_line(int letter) {
    return letter == '\n' || letter == '\r';
}

static bool is_blank(int letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r') || letter == END_OF_TEXT;
}

static bool starts_comment(int letter, int next) {
    return letter == '#' || letter == '%' || (letter == '/' && next == '/');
}

int words_mark_length(const char *bytes, int64_t length) {
    return length >= MARK_BYTES && memcmp(bytes, byte_order_mark, MARK_BYTES) == 0 ? MARK_BYTES : 0;
}

/* Only the first line of words must be ASCII, so that a stray letter further on is reported with its line. */
bool words_look_like_text(const char *bytes, int64_t length) {
    bool in_comment = false;
    bool has_word = false;
    bool has_blank = false;
    bool past_first_line = false;
    for (int64_t i = words_mark_length(bytes, length); i < length; i++) {
        int letter = (unsigned char)bytes[i];
        in_comment = starts_comment(letter, i + 1 < length ? bytes[i + 1] : 0) || (in_comment && !ends_line(letter));
        has_blank |= is_blank(letter);
        has_word |= !in_comment && !is_blank(letter);
        past_first_line |= has_word && ends_line(letter);
        if (letter < ' ' ? !is_blank(letter) : letter > '~' && !in_comment && !past_first_line) return false;
    }
    return has_blank;
}

static bool is_among(const char *letters, int letter) {
    return letter && strchr(letters, letter);
}

/* The first line that is neither blank nor a comment, without the blanks before it. */
static int64_t find_first_line(const char *bytes, int64_t length) {
    int64_t i = words_mark_length(bytes, length);
    for (bool in_comment = false; i < length; i++) {
        in_comment =
            starts_comment(bytes[i], i + 1 < length ? bytes[i + 1] : 0) || (in_comment && !ends_line(bytes[i]));
        if (!in_comment && !is_blank(bytes[i])) break;
    }
    return i;
}

/* Coordinates start with a number and a blank, and the other texts with a keyword. */
static bool starts_like_words(const char *line) {
    static const char blanks[] = " \t\r\n";
    char word[16];
    size_t length = strcspn(line, blanks);
    for (size_t i = 0; i < sizeof word; i++)
        word[i] = (char)(i < length && i + 1 < sizeof word ? line[i] | LOWER_CASE : 0);
    if (text_has_word("tensor sptensor ktensor", word)) return true;
    if (strcspn(line, ",;") < length) return false;
    for (; *line && !starts_comment(*line, line[1]); line += strspn(line, blanks)) {
        if (!is_among("+-.0123456789", *line) && strncasecmp(line, "nan", 3) != 0 && strncasecmp(line, "inf", 3) != 0)
            return false;
        line += strcspn(line, blanks);
    }
    return true;
}

static int64_t count_in_line(const char *line, const char *end, char letter, const char **next_line) {
    int64_t count = 0;
    for (; line < end && !ends_line(*line); line++) count += *line == letter;
    while (line < end && ends_line(*line)) line++;
    *next_line = line;
    return count;
}

/* A matrix between tabs is all numbers, as coordinates are. But its header's first cell is empty, or left out. */
static bool has_open_corner(const char *bytes, int64_t first, int64_t length) {
    const char *second = NULL;
    const char *third = NULL;
    const char *end = bytes + length;
    int64_t tabs = count_in_line(bytes + first, end, '\t', &second);
    int64_t tabs_below = count_in_line(second, end, '\t', &third);
    if (tabs > MAX_ORDER + 1) return true;
    return tabs > 0 && tabs_below == tabs + 1 && third > second && !is_blank(*second);
}

bool words_look_like_table(const char *bytes, int64_t length) {
    char line[256] = "";
    bool has_delimiter = false;
    bool has_line_end = false;
    int64_t first = find_first_line(bytes, length);
    for (int64_t i = 0; i < length; i++) {
        int letter = (unsigned char)bytes[i];
        if (letter < ' ' && !is_blank(letter)) return false;
        has_line_end |= i >= first && ends_line(letter);
        has_delimiter |= i >= first && is_among(",;\t", letter);
        if (i >= first && !has_line_end && i - first + 1 < COUNT_OF(line)) line[i - first] = bytes[i];
    }
    if (!has_line_end && length <= COUNT_OF(line)) return false;
    return *line == '"' || (has_delimiter && (!starts_like_words(line) || has_open_corner(bytes, first, length)));
}

enum { BUFFER_BYTES = 1 << 16 };

/* Makes sure that the buffer has a whole word and the letter after it, if the text does. */
static tenfold_status look_ahead(words *text) {
    int64_t left = text->end - text->cursor.offset;
    if (text->filled - text->next >= min64(left, sizeof text->word + 2)) return TENFOLD_OK;
    int64_t count = min64(left, BUFFER_BYTES);
    text->next = text->buffer;
    text->filled = text->buffer + count;
    text->buffer[count] = '\0';
    return file_read(text->descriptor, text->cursor.offset, count, text->buffer);
}

static tenfold_status skip_blanks(words *text) {
    for (bool in_comment = false; text->cursor.offset < text->end; text->cursor.offset++, text->next++) {
        TRY(look_ahead(text));
        int letter = (unsigned char)text->next[0];
        in_comment = starts_comment(letter, text->next[1]) || (in_comment && !ends_line(letter));
        if (!in_comment && !is_blank(letter)) break;
        text->cursor.line += letter == '\n' || (letter == '\r' && text->next[1] != '\n');
    }
    return TENFOLD_OK;
}

/* As nearly all the letters of a number are. */
static bool is_plain(char letter) {
    return letter >= '0' ? letter <= '~' : letter == '.';
}

tenfold_status words_skip(words *text) {
    const char *gap = text->next;
    if (text->filled - gap > (int64_t)sizeof text->word + 2 && (*gap == ' ' || *gap == '\n') && is_plain(gap[1])) {
        text->cursor.line += *text->next++ == '\n'; /* the usual case: one blank, well inside the buffer */
        text->cursor.offset++;
    } else {
        TRY(skip_blanks(text));
    }
    const char *letters = text->next;
    int64_t most = min64(text->filled - letters, sizeof text->word);
    int64_t length = 0;
    text->taken_line = text->place.line;
    text->place = text->cursor;
    for (; length < most; length++) {
        char letter = letters[length];
        if (!is_plain(letter)) {
            if (is_blank(letter) || starts_comment(letter, letters[length + 1])) break;
            if (letter < ' ' || letter > '~') letter = '?';
        }
        text->word[length] = letter;
    }
    if (length == sizeof text->word)
        return INVALID_LINE(text->place.line, "'%.20s...' is too long to be a number", text->word);
    text->word[length] = '\0';
    text->next += length;
    text->cursor.offset += length;
    return TENFOLD_OK;
}

tenfold_status words_seek(words *text, text_place place) {
    text->next = text->filled = text->buffer;
    text->cursor = place;
    text->place.line = 0;
    return words_skip(text);
}

tenfold_status words_open(pool *owner, const char *path, words *text) {
    *text = (words){0};
    TRY(file_open_to_read(owner, path, &text->descriptor, &text->end));
    TRY(POOL_NEW(owner, BUFFER_BYTES + 1, &text->buffer));
    TRY(file_read(text->descriptor, 0, min64(text->end, MARK_BYTES), text->buffer));
    return words_seek(text, (text_place){words_mark_length(text->buffer, text->end), 1});
}

bool words_are_at(const words *text, const char *keyword) {
    const char *word = text->word;
    for (; *keyword && (*word | LOWER_CASE) == *keyword; keyword++) word++;
    return !*word && !*keyword;
}

/* Fortran writes 1.5D+03, and leaves the letter out of an exponent of three digits: 0.15+101. */
static bool parse_real(const char *word, double *value) {
    char respelled[sizeof(words) + 1];
    char *end = NULL;
    errno = 0;
    *value = text_strtod(word, &end);
    bool has_letter = *end && strchr("dDqQ", *end);
    bool is_bare = (*end == '+' || *end == '-') && strlen(end) == 4 && strchr(word, '.');
    if (has_letter || is_bare) {
        snprintf(respelled, sizeof respelled, "%.*se%s", (int)(end - word), word, end + has_letter);
        *value = text_strtod(respelled, &end);
    }
    return *word && !*end && !(errno == ERANGE && isinf(*value));
}

tenfold_status words_take_real(words *text, double *value) {
    if (parse_real(text->word, value)) return words_skip(text);
    if (!*text->word) return INVALID_LINE(text->taken_line, "the file ends where %s should follow", "a number");
    return INVALID_LINE(text->place.line, "'%.40s' is not a number in the range of float64%s", text->word,
                        strpbrk(text->word, ",;") ? "; blanks part the numbers, and the decimal sign is a point" : "");
}

/* Plain digits, the usual case, are several times quicker than strtod. */
static bool parse_whole(const char *word, double *value) {
    const char *end = word;
    int64_t whole = 0;
    for (; *end >= '0' && *end <= '9' && whole < INT64_MAX / 16; end++) whole = 10 * whole + (*end - '0');
    *value = (double)whole;
    return !*end || (parse_real(word, value) && *value == floor(*value));
}

tenfold_status words_take_whole(words *text, const char *what, int64_t least, int64_t most, int64_t *value) {
    double number = 0;
    if (!*text->word) return INVALID_LINE(text->taken_line, "the file ends where %s should follow", what);
    if (!parse_whole(text->word, &number) || number < (double)least || number > (double)most)
        return INVALID_LINE(text->place.line, "%s is a whole number from %" PRId64 " to %" PRId64 ", not '%.40s'%s",
                            what, least, most, text->word,
                            strpbrk(text->word, ",;") ? "; blanks part the numbers" : "");
    *value = (int64_t)number;
    return words_skip(text);
}
