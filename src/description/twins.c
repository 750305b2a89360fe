#include "description/twins.h"

#include <stdlib.h>
#include <string.h>

#include "dist/team.h"

#ifdef HAVE_UTF8PROC
#include <utf8proc.h>

static bool is_ascii(const char *text) {
    while (*text && !(*text & 0x80)) text++;
    return !*text;
}

/* NFKC also turns a no-break space into a plain one, and the micro sign into mu. */
static tenfold_status fold_unicode(pool *owner, const char **text) {
    if (is_ascii(*text)) return TENFOLD_OK;
    char *folded = (char *)utf8proc_NFKC_Casefold((const utf8proc_uint8_t *)*text);
    if (!folded) return OUT_OF_MEMORY(" for a label");
    *text = folded;
    return pool_defer(owner, free, folded);
}
#else
static tenfold_status fold_unicode(pool *owner, const char **text) {
    (void)owner, (void)text;
    return TENFOLD_OK;
}
#endif

typedef struct folded_label {
    uint64_t digest;
    const char *text;
} folded_label;

static tenfold_status digest_folded(const char *text, uint64_t *digest) {
    SCOPED_POOL(scratch);
    TRY(fold_unicode(&scratch, &text));
    for (; *text; text++) {
        char letter = (char)(*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text);
        if ((unsigned char)letter > ' ') *digest = digest_of(*digest, 1, &letter);
    }
    return TENFOLD_OK;
}

static int compare_folded(const void *first, const void *second) {
    const folded_label *a = first;
    const folded_label *b = second;
    return a->digest != b->digest ? (a->digest > b->digest) - (a->digest < b->digest) : strcmp(a->text, b->text);
}

tenfold_status find_twins(int64_t count, const char *const *texts, const char *twins[2]) {
    SCOPED_POOL(scratch);
    folded_label *all = NULL;
    TRY(POOL_NEW(&scratch, count, &all));
    for (int64_t i = 0; i < count; i++) {
        all[i].text = texts[i];
        TRY(digest_folded(texts[i], &all[i].digest));
    }
    qsort(all, (size_t)count, sizeof *all, compare_folded);
    twins[0] = twins[1] = NULL;
    for (const folded_label *one = all + 1; one < all + count; one++) {
        if (one->digest != one[-1].digest || (*twins && strcmp(one[-1].text, *twins) >= 0)) continue;
        twins[0] = one[-1].text;
        twins[1] = one->text;
    }
    return TENFOLD_OK;
}
