#include "data/stream/pass.h"

#include <math.h>

#include "data/stream/prefetch.h"
#include "dist/collectives.h"

/* The multiply-adds for each entry that take as long as reading it from the page cache. */
enum { READING_WIDTH = 16 };

typedef struct walk {
    stream *stream;
    team *team;
    pass_wishes wishes;
    slab_action *action; /* NULL once there is nothing more for it to do */
    void *job;

    slab_grid grid;
    bool is_usual; /* its slabs are the stream's own; otherwise they are put together from those and from the file */
    int64_t slab_bytes;

    pool *memory;
    prefetch ahead;
    box *boxes; /* that are being read */
    int turn;   /* of the buffers */

    bool surveys;
    survey_tally tally;
} walk;

static block block_at(const walk *w, const box *place, const held_slab *held) {
    const block *like = &w->stream->source->x.local;
    return block_over(like->type, like->storage, place, held->values);
}

static int64_t bytes_of(const walk *w, const box *place) {
    return box_size(place) * dtype_bytes(w->stream->source->x.local.type);
}

/* The file is opened anew for each pass that needs it. */
static tenfold_status start_reading(walk *w, const block *target, int64_t count) {
    stream *s = w->stream;
    const piece_reader *file = s->origin->file;
    if (!file || count == 0) return TENFOLD_OK;
    if (!w->ahead.handle) {
        TRY(origin_check(s->origin, file->open(w->memory, file, &w->ahead.handle)));
        TRY(pool_defer(w->memory, prefetch_wait, &w->ahead));
    }
    for (int64_t i = 0; i < count; i++) s->source->decoded += pieces_decoded(file, &w->boxes[i]);
    prefetch_start(&w->ahead, target, w->boxes, count);
    return TENFOLD_OK;
}

static tenfold_status finish_reading(walk *w, held_slab *held) {
    double began = clock_seconds();
    if (w->ahead.count > 0) TRY(origin_check(w->stream->origin, prefetch_finish(&w->ahead)));
    w->stream->source->read_seconds += clock_seconds() - began;
    w->ahead.count = 0;
    held->is_loaded = true;
    return TENFOLD_OK;
}

static tenfold_status start_loading(walk *w, const box *place, const held_slab *held) {
    block target = block_at(w, place, held);
    w->boxes[0] = *place;
    return start_reading(w, &target, box_size(place) > 0);
}

/* Copies what the kept slabs have of a box, and reads the rest. */
static tenfold_status start_assembling(walk *w, const box *place, const held_slab *held) {
    const stream *s = w->stream;
    block target = block_at(w, place, held);
    int64_t count = 0;
    bool has_copied = false;
    for (int64_t i = 0; i < s->cache.count; i++) {
        box usual = slab_grid_place(&s->grid, i);
        const held_slab *kept = cache_find(&s->cache, i);
        w->boxes[count] = box_intersect(&usual, place);
        if (box_size(&w->boxes[count]) == 0) continue;
        count += !kept;
        if (!kept) continue;
        block given = block_at(w, &usual, kept);
        block_copy(&target, &given);
        has_copied = true;
    }
    if (!has_copied) return start_loading(w, place, held);
    box rest[MAX_ORDER];
    for (int i = slab_grid_rest(&s->grid, s->cache.count, rest) - 1; i >= 0; i--) {
        w->boxes[count] = box_intersect(&rest[i], place);
        count += box_size(&w->boxes[count]) > 0;
    }
    return start_reading(w, &target, count);
}

/* Finds memory for a slab, and begins to read what is not there yet. */
static tenfold_status fetch(walk *w, int64_t index, held_slab **result) {
    slab_cache *cache = &w->stream->cache;
    box place = slab_grid_place(&w->grid, index);
    held_slab *held = w->is_usual ? cache_find(cache, index) : NULL;
    if (!held && w->is_usual) TRY(cache_admit(cache, index, bytes_of(w, &place), &held));
    if (!held) {
        held = &cache->buffers[w->turn++ % 2];
        TRY(held_slab_reset(held, w->slab_bytes));
    }
    held->is_in_use = true;
    *result = held;
    if (held->is_loaded) return TENFOLD_OK;
    return w->is_usual ? start_loading(w, &place, held) : start_assembling(w, &place, held);
}

/* Slabs of another shape cannot be kept, so the usual ones that there is room for are read first. They are all brought
 * back to the entries as given, like those that will come from the file. */
static tenfold_status prepare_to_assemble(walk *w) {
    stream *s = w->stream;
    for (int i = 0; i < 2; i++) TRY(held_slab_reset(&s->cache.buffers[i], w->slab_bytes));
    for (int64_t i = 0; i < s->cache.count; i++) {
        box place = slab_grid_place(&s->grid, i);
        held_slab *held = cache_find(&s->cache, i);
        if (!held) TRY(cache_admit(&s->cache, i, bytes_of(w, &place), &held));
        if (!held) continue;
        held->is_in_use = true;
        block own = block_at(w, &place, held);
        if (held->is_conditioned) block_restore(&own, held->mask, s->source->facts.exponent);
        held->is_conditioned = false;
        if (!held->is_loaded) TRY(start_loading(w, &place, held));
        TRY(finish_reading(w, held));
        held->is_in_use = false;
    }
    return TENFOLD_OK;
}

static tenfold_status condition(const stream *s, held_slab *held, slab *part) {
    const survey *facts = &s->source->facts;
    const block *own = &part->x.local;
    if (facts->missing && !held->mask)
        TRY(POOL_NEW(&held->memory, mask_words(held->capacity / dtype_bytes(own->type)), &held->mask));
    part->mask = held->mask;
    if (held->is_conditioned) return TENFOLD_OK;
    block_condition(&part->x.layout.team->cpu, own, held->mask, facts->exponent);
    held->is_conditioned = true;
    held->filling = 0;
    return TENFOLD_OK;
}

/* A model with a large core is evaluated by all the processes together. */
static tenfold_status refill(const walk *w, held_slab *held, const slab *part) {
    const stream *s = w->stream;
    const filling_step *step = s->first_step;
    bool is_stale = held->filling != s->filling;
    bool is_collective = false;
    for (const filling_step *each = step; each; each = each->next)
        is_collective |= each->with.model && each->with.model->core_layout;
    if (is_collective) TRY(team_any(w->team, &is_stale));
    for (; is_stale && step; step = step->next) TRY(slab_fill(part, &step->with));
    held->filling = s->filling;
    return TENFOLD_OK;
}

static tenfold_status survey_slab(walk *w, const slab *part) {
    block own = slab_block(part);
    survey_add(&w->tally, &own);
    if (!w->stream->conditions || !w->action) return TENFOLD_OK;
    bool is_alarmed = survey_is_alarmed(&w->tally, own.type);
    TRY(team_any(w->team, &is_alarmed));
    if (is_alarmed) w->action = NULL;
    return TENFOLD_OK;
}

static tenfold_status use_slab(walk *w, int64_t index, held_slab *held) {
    SCOPED_POOL(scratch);
    const stream *s = w->stream;
    const block *like = &s->source->x.local;
    slab part;
    TRY(slab_grid_slab(&scratch, &w->grid, index, like->type, like->storage, held->values, &part));
    TRY(origin_complete(s->origin, &part));
    if (w->surveys) TRY(survey_slab(w, &part));
    if (s->conditions && !w->surveys) TRY(condition(s, held, &part));
    if (part.mask && !w->wishes.ignores_gaps) TRY(refill(w, held, &part));
    return w->action ? w->action(&part, w->job) : TENFOLD_OK;
}

/* A thread that shared its core with the reader would hold up all the others, so the reader gets one to itself. */
static tenfold_status use_slab_beside_reader(walk *w, int64_t index, held_slab *held) {
    int *threads = &w->team->cpu.threads;
    int spared = w->ahead.is_running && *threads > 1;
    *threads -= spared;
    tenfold_status status = WITHOUT_POLLS(w->team, use_slab(w, index, held));
    *threads += spared;
    return status;
}

static int64_t next_wanted(const walk *w, int64_t index) {
    while (index < w->grid.count && w->wishes.only && !slab_grid_meets(&w->grid, index, w->wishes.only)) index++;
    return index;
}

/* The caller's callbacks run while nothing is being read, since they may use the same libraries. */
static tenfold_status visit_slabs(walk *w) {
    const tensor *x = &w->stream->source->x;
    int64_t index = next_wanted(w, 0);
    held_slab *next = NULL;
    TRY(fetch(w, index, &next));
    while (index < w->grid.count) {
        held_slab *held = next;
        int64_t following = next_wanted(w, index + 1);
        TRY(finish_reading(w, held));
        reading_advance(&w->team->reading, index, w->grid.count);
        TRY(announce_passes(&x->layout, x->local.type, 1 / (double)w->grid.count, READING_WIDTH));
        if (following < w->grid.count) TRY(fetch(w, following, &next));
        TRY(use_slab_beside_reader(w, index, held));
        held->is_in_use = false;
        index = following;
    }
    return TENFOLD_OK;
}

static void end_uses(void *resource) {
    slab_cache *cache = resource;
    for (int64_t i = 0; i < cache->count; i++) cache->kept[i].is_in_use = false;
    for (int i = 0; i < 2; i++) cache->buffers[i].is_in_use = false;
}

static void choose_slabs(walk *w) {
    const stream *s = w->stream;
    box size = s->slab_size;
    w->grid = s->grid;
    w->is_usual = !w->wishes.written_in;
    for (int n = 0; n < size.order; n++) w->is_usual &= !(w->wishes.whole_modes & 1U << n) || s->grid.cells[n] == 1;
    if (!w->is_usual) size = stream_slab_size(&s->geometry, s->budget, w->wishes);
    if (!w->is_usual) w->grid = slab_grid_of(&s->grid.whole, s->grid.sequence, size.extent, s->geometry.chunk);
    w->slab_bytes = bytes_of(w, &size);
}

static tenfold_status walk_through(walk *w) {
    SCOPED_POOL(scratch);
    stream *s = w->stream;
    w->memory = &scratch;
    choose_slabs(w);
    for (int i = 0; i < 2; i++)
        if (s->cache.buffers[i].capacity > w->slab_bytes) held_slab_release(&s->cache.buffers[i]);
    TRY(POOL_NEW(&scratch, MAX_ORDER + (w->is_usual ? 0 : s->cache.count), &w->boxes));
    TRY(pool_defer(&scratch, end_uses, &s->cache));
    if (!w->is_usual) TRY(prepare_to_assemble(w));
    return visit_slabs(w);
}

tenfold_status stream_pass(stream *s, pass_wishes wishes, slab_action *action, void *job, bool *is_void) {
    source *from = s->source;
    const layout *on = &from->x.layout;
    tenfold_dtype type = from->x.local.type;
    team *crew = on->team;
    walk w = {s, crew, wishes, action, job, .surveys = !from->facts.known, .tally = survey_begin(on)};
    const piece_reader *file = s->origin->file;
    w.ahead =
        (prefetch){.file = file, .may_start_thread = crew->may_start_threads && file && !file->needs_calling_thread};
    *is_void = false;
    if (!w.surveys) TRY(survey_check_finite(&from->facts, &from->x, from->name));
    reading_begin(&crew->reading, ++s->origin->passes,
                  (double)size_product(on->order, on->shape) * (double)dtype_bytes(type));
    TRY(walk_through(&w));
    crew->spent->longest_pass = fmax(crew->spent->longest_pass, reading_end(&crew->reading));
    if (!w.surveys) return TENFOLD_OK;
    TRY(survey_end(&w.tally, type, &from->facts));
    *is_void = s->conditions && (from->facts.missing || from->facts.exponent || from->facts.norm == 0);
    return survey_check_finite(&from->facts, &from->x, from->name);
}
