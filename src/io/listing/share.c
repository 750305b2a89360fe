#include "io/listing/share.h"

#include "base/sizes.h"
#include "dist/collectives.h"
#include "io/file.h"

enum { BUFFER_BYTES = 1 << 16 };

typedef struct scanner {
    int descriptor;
    int64_t file_bytes;
    char *buffer;
} scanner;

/* With the letter that follows them, or a zero at the end of the file. */
static tenfold_status read_letters(const scanner *s, int64_t offset, int64_t count) {
    s->buffer[count] = '\0';
    return file_read(s->descriptor, offset, min64(count + 1, s->file_bytes - offset), s->buffer);
}

static inline int ends_line(const char *letter) {
    return (letter[0] == '\n') | ((letter[0] == '\r') & (letter[1] != '\n'));
}

static tenfold_status go_to_next_line(const scanner *s, int64_t *offset) {
    while (*offset < s->file_bytes) {
        int64_t count = min64(BUFFER_BYTES, s->file_bytes - *offset);
        TRY(read_letters(s, *offset, count));
        for (int64_t i = 0; i < count; i++) {
            ++*offset;
            if (ends_line(s->buffer + i)) return TENFOLD_OK;
        }
    }
    return TENFOLD_OK;
}

static tenfold_status count_line_ends(const scanner *s, text_share *share) {
    for (int64_t offset = share->start.offset; offset < share->end; offset += BUFFER_BYTES) {
        int count = (int)min64(BUFFER_BYTES, share->end - offset);
        const char *letters = s->buffer;
        int found = 0;
        TRY(read_letters(s, offset, count));
#pragma omp simd reduction(+ : found)
        for (int i = 0; i < count; i++) found += ends_line(letters + i);
        share->lines += found;
    }
    return TENFOLD_OK;
}

static tenfold_status cut_share(const char *path, int64_t first, int parts, int part, text_share *share) {
    SCOPED_POOL(scratch);
    scanner s;
    TRY(file_open_to_read(&scratch, path, &s.descriptor, &s.file_bytes));
    TRY(POOL_NEW(&scratch, BUFFER_BYTES + 1, &s.buffer));
    share->start.offset = first + even_split(s.file_bytes - first, parts, part);
    share->end = first + even_split(s.file_bytes - first, parts, part + 1);
    if (part > 0) TRY(go_to_next_line(&s, &share->start.offset));
    TRY(go_to_next_line(&s, &share->end));
    return count_line_ends(&s, share);
}

tenfold_status text_share_find(team *crew, const char *path, int64_t file_bytes, text_place start, bool alone,
                               text_share *result) {
    SCOPED_POOL(scratch);
    int64_t *lines = NULL;
    alone |= file_stamp_of(path).bytes != file_bytes;
    TRY(team_any(crew, &alone));
    *result = (text_share){{0, start.line}, 0, 0};
    if (!alone || team_is_root(crew))
        TRY(cut_share(path, start.offset, alone ? 1 : crew->all.size, crew->all.rank, result));
    TRY(POOL_NEW(&scratch, crew->all.size, &lines));
    TRY(group_gather(&crew->all, sizeof *lines, &result->lines, lines));
    for (int p = 0; p < crew->all.rank; p++) result->start.line += lines[p];
    result->lines += result->end > result->start.offset; /* the last may have no end */
    return TENFOLD_OK;
}
