#include "coding/index.h"
#include "coding/kept.h"
#include "coding/levels.h"
#include "dist/collectives.h"

typedef struct application {
    const coded *c;
    selection selected;
    unsigned repeated_modes;
    block_action *action; /* NULL to test the checksums alone */
    const box *wanted;
    box span;
    void *state; /* the action's */
} application;

static block wanted_part(const application *job, const block *piece) {
    block selected = block_select(piece, &job->selected);
    return block_spread(&selected, job->repeated_modes, &job->span);
}

static bool is_needed(const application *job, int64_t index) {
    const group *all = &job->c->team->all;
    if (!job->action) return index % all->size == all->rank;
    if (kept_piece(job->c, index)) return false;
    block outline = {TENFOLD_FLOAT64, .box = job->c->pieces[index].place, .data = &(double){0}};
    block met = wanted_part(job, &outline);
    return box_size(&met.box) > 0;
}

typedef struct fetched_piece {
    const coded_piece *entry;
    uint32_t *words;
    block values;
    pool *keeper; /* or NULL */
} fetched_piece;

static tenfold_status decode_piece(const coded *c, const fetched_piece *piece) {
    TRY(levels_decode(piece->entry->words, piece->words, &piece->values, NULL));
    block_dequantise(c->header.quantiser, &piece->values);
    return TENFOLD_OK;
}

static tenfold_status hand_over(const application *job, const block *values) {
    block met = wanted_part(job, values);
    return box_size(&met.box) > 0 ? block_visit_lists(&met, &job->selected, job->wanted, job->action, job->state)
                                  : TENFOLD_OK;
}

static tenfold_status decode_batch(const application *job, int count, fetched_piece *batch) {
    SCOPED_POOL(scratch);
    bool failed = false;
    for (fetched_piece *piece = batch; piece < batch + count; piece++) {
        piece->keeper = kept_room(job->c, piece->entry - job->c->pieces);
        TRY(block_create(piece->keeper ? piece->keeper : &scratch, dtype_wide(job->c->header.type), C_ORDER,
                         &piece->entry->place, &piece->values));
    }
#pragma omp parallel for num_threads(job->c->team->least_threads) reduction(|| : failed) if (count > 1)
    for (int i = 0; i < count; i++) failed = decode_piece(job->c, &batch[i]) || failed;
    if (failed) return OUT_OF_MEMORY(" while decoding");
    for (int i = 0; i < count; i++) {
        if (batch[i].keeper) kept_add(job->c, batch[i].entry - job->c->pieces, &batch[i].values);
        TRY(hand_over(job, &batch[i].values));
    }
    return TENFOLD_OK;
}

/* Each process takes a piece for each of its threads, from `*next` on. Tells whether any had one. */
static tenfold_status take_round(const application *job, int64_t *next, bool *any) {
    SCOPED_POOL(scratch);
    static const coded_piece no_piece;
    const coded *c = job->c;
    int threads = c->team->least_threads;
    int count = 0;
    fetched_piece *batch = NULL;
    TRY(POOL_NEW(&scratch, threads, &batch));
    for (int turn = 0; turn < threads; turn++) {
        while (*next < c->piece_count && !is_needed(job, *next)) ++*next;
        bool has_piece = *next < c->piece_count;
        const coded_piece *piece = has_piece ? &c->pieces[(*next)++] : &no_piece;
        uint32_t *words = NULL;
        *any = has_piece;
        TRY(team_any(c->team, any));
        if (!*any) break;
        TRY(coded_fetch(&scratch, c, piece->first_word, piece->words, &words));
        if (has_piece && !job->action && words_checksum(piece->words, words) != piece->checksum)
            return INVALID("is damaged: a piece fails its checksum");
        if (has_piece && job->action) batch[count++] = (fetched_piece){piece, .words = words};
    }
    return decode_batch(job, count, batch);
}

static tenfold_status take_rounds(const application *job) {
    int64_t next = 0;
    for (int64_t i = 0; job->action && i < job->c->piece_count; i++)
        if (kept_piece(job->c, i)) TRY(hand_over(job, kept_piece(job->c, i)));
    for (bool any = true; any;) TRY(take_round(job, &next, &any));
    return TENFOLD_OK;
}

/* Each thread has a piece's words and its values. */
double coded_decoding_bytes(const coded *c) {
    int64_t most = 0;
    if (!c) return 0;
    for (const coded_piece *piece = c->pieces; piece < c->pieces + c->piece_count; piece++)
        most = max64(most, box_size(&piece->place) * dtype_bytes(dtype_wide(c->header.type)) +
                               piece->words * (int64_t)sizeof(uint32_t));
    return (double)most * (double)min64(c->team->least_threads, c->piece_count);
}

tenfold_status coded_verify(const coded *c) {
    return take_rounds(&(application){.c = c});
}

tenfold_status coded_visit(const coded *c, const selection *s, const box *wanted, block_action *action, void *job) {
    const box *whole = &c->header.whole;
    unsigned repeated = unit_modes(whole->order, whole->extent);
    selection kept = s ? selection_collapsed(s, repeated) : selection_of_all(whole->order, whole->extent);
    return take_rounds(
        &(application){c, kept, selection_modes(&kept, repeated), action, wanted, selection_span(&kept, wanted), job});
}

tenfold_status coded_copy(const coded *c, const selection *s, const block *to) {
    return coded_visit(c, s, &to->box, block_copy_into, (void *)to);
}
