/* How a block is cut into slabs, and which of them are kept. */
#include <math.h>

#include "base/ceiling.h"
#include "data/stream/cache.h"
#include "data/stream/sizing.h"
#include "dist/collectives.h"
#include "support/fixtures.h"

static void count_entries(const slab *part, const whole *seen) {
    for (int64_t place = 0, index[MAX_ORDER]; place < seen->size; place++) {
        bool inside = true;
        whole_index(seen, place, index);
        for (int n = 0; n < seen->order; n++)
            inside &= index[n] >= part->place.start[n] && index[n] < part->place.start[n] + part->place.extent[n];
        seen->values[place] += inside;
    }
}

static bool cuts_only_between_chunks(const slab *part, const box *own, int order, const int64_t *chunk) {
    for (int n = 0; n < order; n++)
        if (part->place.extent[n] > 0 && part->place.start[n] != own->start[n] && part->place.start[n] % chunk[n])
            return false;
    return true;
}

TEST(the_slabs_cover_each_entry_once_and_follow_the_chunks) {
    for (uint64_t trial = 0; trial < 40; trial++) {
        SCOPED_POOL(scratch);
        uint64_t state = trial;
        int order = 1 + (int)(trial % 4);
        int64_t shape[MAX_ORDER], chunk[MAX_ORDER], step[MAX_ORDER];
        layout on;
        bool holds = true;
        for (int n = 0; n < order; n++) {
            shape[n] = 1 + test_choice(&state, order > 2 ? 7 : 23);
            chunk[n] = 1 + test_choice(&state, 3);
            step[n] = chunk[n] * (1 + test_choice(&state, 3));
        }
        EXPECT_OK(layout_choose(test_team(), NULL, order, shape, C_ORDER, &on));
        slab_grid grid = slab_grid_of(&on, (memory_order)(trial % 2), step, chunk);
        whole seen = whole_zeros(&scratch, order, shape);
        box own = layout_box(&on);
        for (int64_t i = 0, done = 0; i < grid.count; i++) {
            slab part;
            EXPECT_OK(slab_grid_slab(&scratch, &grid, i, TENFOLD_FLOAT64, C_ORDER, NULL, &part));
            count_entries(&part, &seen);
            box rest[MAX_ORDER];
            int64_t left = 0;
            for (int k = slab_grid_rest(&grid, i, rest) - 1; k >= 0; k--) left += box_size(&rest[k]);
            holds &= left == box_size(&own) - done;
            done += box_size(&part.place);
            holds &= cuts_only_between_chunks(&part, &own, order, chunk);
            for (int n = 0; n < order; n++)
                holds &= part.place.extent[n] <= step[n] && part.x.local.box.extent[n] == part.place.extent[n];
        }
        EXPECT_OK(team_total(test_team(), 2 * seen.size, (double *)seen.values));
        for (int64_t i = 0; i < seen.size; i++) holds &= seen.values[i] == 1;
        EXPECT(holds);
    }
}

SERIAL_TEST(a_slab_stays_within_its_budget_and_keeps_chunks_and_modes_whole) {
    for (uint64_t trial = 0; trial < 2000; trial++) {
        uint64_t state = trial;
        stream_geometry of = {
            TENFOLD_FLOAT64, {.order = 2 + (int)(trial % 4)}, .file_order = (memory_order)(trial / 4 % 2)};
        for (int n = 0; n < of.block.order; n++) {
            of.block.extent[n] = 1 + test_choice(&state, test_choice(&state, 3) ? 300 : 5000);
            of.chunk[n] = trial % 3 ? 1 : 1 + test_choice(&state, 12);
        }
        double room = stream_least_bytes(&of) + ldexp(1, 20 + (int)test_choice(&state, 14));
        stream_budget budget = stream_budget_of(&of, room);
        box size = stream_slab_size(&of, budget, (pass_wishes){0});
        EXPECT(box_size(&size) <= budget.slab_entries && 32 * (double)budget.slab_entries + budget.spare_bytes <= room);
        for (int n = 0; n < of.block.order; n++)
            EXPECT(size.extent[n] == of.block.extent[n] || (size.extent[n] > 0 && size.extent[n] % of.chunk[n] == 0));
        int mode = (int)test_choice(&state, size.order);
        size = stream_slab_size(&of, budget, (pass_wishes){.whole_modes = 1U << mode});
        EXPECT(size.extent[mode] == of.block.extent[mode]);
        EXPECT(box_size(&size) == size.extent[mode] || 16 * (double)box_size(&size) <= room);
    }
}

SERIAL_TEST(kept_slabs_give_way_to_the_work_and_then_the_work_fails) {
    enum { MEGABYTE = 1 << 20 };
    SCOPED_POOL(memory);
    SCOPED_POOL(work);
    slab_cache cache;
    ceiling limit = {.advice = "buy more", .evict = cache_evict, .cache = &cache};
    held_slab *held = NULL;
    void *unused = NULL;
    int kept = 0;
    EXPECT_OK(cache_create(&memory, 20, MEGABYTE, &cache));
    ceiling_raise(&limit, 10.5 * MEGABYTE, 12.5 * MEGABYTE);
    for (; cache_admit(&cache, kept, MEGABYTE, &held) == TENFOLD_OK && held; kept++) held->is_loaded = true;
    cache.kept[8].is_in_use = true;
    tenfold_status fits = pool_allocate(&work, 5, MEGABYTE, &unused);
    bool has_given_way = cache_find(&cache, 3) && !cache_find(&cache, 4) && cache_find(&cache, 8);
    tenfold_status barely = pool_allocate(&work, 6, MEGABYTE, &unused);
    tenfold_status beyond = pool_allocate(&work, 1, MEGABYTE, &unused);
    ceiling_remove(&limit);
    EXPECT(kept == 9 && fits == TENFOLD_OK && has_given_way && barely == TENFOLD_OK);
    EXPECT(beyond == TENFOLD_FAILED && strstr(status_message(), "buy more"));
    EXPECT_OK(pool_allocate(&work, 1, MEGABYTE, &unused));
}
