#include "data/stream/pass.h"

#include <math.h>

#include "data/stream/prefetch.h"
#include "dist/collectives.h"

/* The multiply-adds for each entry that take as long as reading it from the page cache. */
enum { READING_WIDTH = 16 };

typedef struct traversal {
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
} traversal;

static block block_at(const traversal *t, const box *place, const held_slab *held) {
    const block *like = &t->stream->source->x.local;
    return block_over(like->type, like->storage, place, held->values);
}

static int64_t bytes_of(const traversal *t, const box *place) {
    return box_size(place) * dtype_bytes(t->stream->source->x.local.type);
}

/* The file is opened anew for each pass that needs it. */
static tenfold_status start_reading(traversal *t, const block *target, int64_t count) {
    stream *s = t->stream;
    const piece_reader *file = s->origin->file;
    if (!file || count == 0) return TENFOLD_OK;
    if (!t->ahead.handle) {
        TRY(origin_check(s->origin, file->open(t->memory, file, &t->ahead.handle)));
        TRY(pool_defer(t->memory, prefetch_wait, &t->ahead));
    }
    for (int64_t i = 0; i < count; i++) s->source->decoded += pieces_decoded(file, &t->boxes[i]);
    prefetch_start(&t->ahead, target, t->boxes, count);
    return TENFOLD_OK;
}

static tenfold_status finish_reading(traversal *t, held_slab *held) {
    double began = clock_seconds();
    if (t->ahead.count > 0) TRY(origin_check(t->stream->origin, prefetch_finish(&t->ahead)));
    t->stream->source->read_seconds += clock_seconds() - began;
    t->ahead.count = 0;
    held->is_loaded = true;
    return TENFOLD_OK;
}

static tenfold_status start_loading(traversal *t, const box *place, const held_slab *held) {
    block target = block_at(t, place, held);
    t->boxes[0] = *place;
    return start_reading(t, &target, box_size(place) > 0);
}

/* Copies what the kept slabs have of a box, and reads the rest. */
static tenfold_status start_assembling(traversal *t, const box *place, const held_slab *held) {
    const stream *s = t->stream;
    block target = block_at(t, place, held);
    int64_t count = 0;
    bool has_copied = false;
    for (int64_t i = 0; i < s->cache.count; i++) {
        box usual = slab_grid_place(&s->grid, i);
        const held_slab *kept = cache_find(&s->cache, i);
        t->boxes[count] = box_intersect(&usual, place);
        if (box_size(&t->boxes[count]) == 0) continue;
        count += !kept;
        if (!kept) continue;
        block given = block_at(t, &usual, kept);
        block_copy(&target, &given);
        has_copied = true;
    }
    if (!has_copied) return start_loading(t, place, held);
    box rest[MAX_ORDER];
    for (int i = slab_grid_rest(&s->grid, s->cache.count, rest) - 1; i >= 0; i--) {
        t->boxes[count] = box_intersect(&rest[i], place);
        count += box_size(&t->boxes[count]) > 0;
    }
    return start_reading(t, &target, count);
}

/* Finds memory for a slab, and begins to read what is not there yet. */
static tenfold_status fetch(traversal *t, int64_t index, held_slab **result) {
    slab_cache *cache = &t->stream->cache;
    box place = slab_grid_place(&t->grid, index);
    held_slab *held = t->is_usual ? cache_find(cache, index) : NULL;
    if (!held && t->is_usual) TRY(cache_admit(cache, index, bytes_of(t, &place), &held));
    if (!held) {
        held = &cache->buffers[t->turn++ % 2];
        TRY(held_slab_reset(held, t->slab_bytes));
    }
    held->is_in_use = true;
    *result = held;
    if (held->is_loaded) return TENFOLD_OK;
    return t->is_usual ? start_loading(t, &place, held) : start_assembling(t, &place, held);
}

/* Slabs of another shape cannot be kept, so the usual ones that there is room for are read first. They are all brought
 * back to the entries as given, like those that will come from the file. */
static tenfold_status prepare_to_assemble(traversal *t) {
    stream *s = t->stream;
    for (int i = 0; i < 2; i++) TRY(held_slab_reset(&s->cache.buffers[i], t->slab_bytes));
    for (int64_t i = 0; i < s->cache.count; i++) {
        box place = slab_grid_place(&s->grid, i);
        held_slab *held = cache_find(&s->cache, i);
        if (!held) TRY(cache_admit(&s->cache, i, bytes_of(t, &place), &held));
        if (!held) continue;
        held->is_in_use = true;
        block own = block_at(t, &place, held);
        if (held->is_conditioned) block_restore(&own, held->mask, s->source->facts.exponent);
        held->is_conditioned = false;
        if (!held->is_loaded) TRY(start_loading(t, &place, held));
        TRY(finish_reading(t, held));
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
static tenfold_status refill(const traversal *t, held_slab *held, const slab *part) {
    const stream *s = t->stream;
    const filling_step *step = s->first_step;
    bool is_stale = held->filling != s->filling;
    bool is_collective = false;
    for (const filling_step *each = step; each; each = each->next)
        is_collective |= each->with.model && each->with.model->core_layout;
    if (is_collective) TRY(team_any(t->team, &is_stale));
    for (; is_stale && step; step = step->next) TRY(slab_fill(part, &step->with));
    held->filling = s->filling;
    return TENFOLD_OK;
}

static tenfold_status survey_slab(traversal *t, const slab *part) {
    block own = slab_block(part);
    survey_add(&t->tally, &own);
    if (!t->stream->conditions || !t->action) return TENFOLD_OK;
    bool is_alarmed = survey_is_alarmed(&t->tally, own.type);
    TRY(team_any(t->team, &is_alarmed));
    if (is_alarmed) t->action = NULL;
    return TENFOLD_OK;
}

static tenfold_status use_slab(traversal *t, int64_t index, held_slab *held) {
    SCOPED_POOL(scratch);
    const stream *s = t->stream;
    const block *like = &s->source->x.local;
    slab part;
    TRY(slab_grid_slab(&scratch, &t->grid, index, like->type, like->storage, held->values, &part));
    TRY(origin_complete(s->origin, &part));
    if (t->surveys) TRY(survey_slab(t, &part));
    if (s->conditions && !t->surveys) TRY(condition(s, held, &part));
    if (part.mask && !t->wishes.ignores_gaps) TRY(refill(t, held, &part));
    return t->action ? t->action(&part, t->job) : TENFOLD_OK;
}

/* A thread that shared its core with the reader would hold up all the others, so the reader gets one to itself. */
static tenfold_status use_slab_beside_reader(traversal *t, int64_t index, held_slab *held) {
    int *threads = &t->team->cpu.threads;
    int spared = t->ahead.is_running && *threads > 1;
    *threads -= spared;
    tenfold_status status = WITHOUT_POLLS(t->team, use_slab(t, index, held));
    *threads += spared;
    return status;
}

static int64_t next_wanted(const traversal *t, int64_t index) {
    while (index < t->grid.count && t->wishes.only && !slab_grid_meets(&t->grid, index, t->wishes.only)) index++;
    return index;
}

/* The caller's callbacks run while nothing is being read, since they may use the same libraries. */
static tenfold_status visit_slabs(traversal *t) {
    const tensor *x = &t->stream->source->x;
    int64_t index = next_wanted(t, 0);
    held_slab *next = NULL;
    TRY(fetch(t, index, &next));
    while (index < t->grid.count) {
        held_slab *held = next;
        int64_t following = next_wanted(t, index + 1);
        TRY(finish_reading(t, held));
        reading_advance(&t->team->reading, index, t->grid.count);
        TRY(announce_passes(&x->layout, x->local.type, 1 / (double)t->grid.count, READING_WIDTH));
        if (following < t->grid.count) TRY(fetch(t, following, &next));
        TRY(use_slab_beside_reader(t, index, held));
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

static void choose_slabs(traversal *t) {
    const stream *s = t->stream;
    box size = s->slab_size;
    t->grid = s->grid;
    t->is_usual = !t->wishes.written_in;
    for (int n = 0; n < size.order; n++) t->is_usual &= !(t->wishes.whole_modes & 1U << n) || s->grid.cells[n] == 1;
    if (!t->is_usual) size = stream_slab_size(&s->geometry, s->budget, t->wishes);
    if (!t->is_usual) t->grid = slab_grid_of(&s->grid.whole, s->grid.sequence, size.extent, s->geometry.chunk);
    t->slab_bytes = bytes_of(t, &size);
}

static tenfold_status traverse(traversal *t) {
    SCOPED_POOL(scratch);
    stream *s = t->stream;
    t->memory = &scratch;
    choose_slabs(t);
    for (int i = 0; i < 2; i++)
        if (s->cache.buffers[i].capacity > t->slab_bytes) held_slab_release(&s->cache.buffers[i]);
    TRY(POOL_NEW(&scratch, MAX_ORDER + (t->is_usual ? 0 : s->cache.count), &t->boxes));
    TRY(pool_defer(&scratch, end_uses, &s->cache));
    if (!t->is_usual) TRY(prepare_to_assemble(t));
    return visit_slabs(t);
}

tenfold_status stream_pass(stream *s, pass_wishes wishes, slab_action *action, void *job, bool *is_void) {
    source *from = s->source;
    const layout *on = &from->x.layout;
    tenfold_dtype type = from->x.local.type;
    team *crew = on->team;
    traversal t = {s, crew, wishes, action, job, .surveys = !from->facts.known, .tally = survey_begin(on)};
    const piece_reader *file = s->origin->file;
    t.ahead =
        (prefetch){.file = file, .may_start_thread = crew->may_start_threads && file && !file->needs_calling_thread};
    *is_void = false;
    if (!t.surveys) TRY(survey_check_finite(&from->facts, &from->x, from->name));
    reading_begin(&crew->reading, ++s->origin->passes,
                  (double)size_product(on->order, on->shape) * (double)dtype_bytes(type));
    TRY(traverse(&t));
    crew->spent->longest_pass = fmax(crew->spent->longest_pass, reading_end(&crew->reading));
    if (!t.surveys) return TENFOLD_OK;
    TRY(survey_end(&t.tally, type, &from->facts));
    *is_void = s->conditions && (from->facts.missing || from->facts.exponent || from->facts.norm == 0);
    return survey_check_finite(&from->facts, &from->x, from->name);
}
