/* Against a list of the entries that the slabs hold, made one by one. */
#include "dist/collectives.h"
#include "io/lattice.h"
#include "support/fixtures.h"

static block file_order(const array_header *array, const int64_t *shape) {
    box all = box_whole(array->order, shape);
    return block_over(TENFOLD_FLOAT64, array->storage, &all, NULL);
}

/* The positions of the entries in any process's slab, rising. Returns their count. */
static int64_t list_positions(pool *owner, const array_header *array, const slab *part, int64_t **positions) {
    block in_file = file_order(array, array->shape);
    int64_t size = box_size(&in_file.box), count = 0;
    double *is_held = NULL;
    EXPECT_OK(POOL_NEW(owner, size, &is_held));
    EXPECT_OK(POOL_NEW(owner, size, positions));
    tiling each = tiling_of(&part->place, array->storage, 1);
    for (int64_t i = 0; i < each.count; i++) is_held[block_offset(&in_file, tiling_tile(&each, i).start)] = 1;
    EXPECT_OK(team_total(test_team(), size, is_held));
    for (int64_t position = 0; position < size; position++)
        if (is_held[position]) (*positions)[count++] = position;
    return count;
}

static bool maps_both_ways(const lattice *entries, const int64_t *positions, int64_t array_size) {
    bool holds = true;
    for (int64_t position = 0, serial = 0; position < array_size + 3; position++) {
        holds &= lattice_serial(entries, position) == serial;
        if (serial == entries->size || positions[serial] != position) continue;
        int64_t run = lattice_run(entries, serial);
        holds &= lattice_position(entries, serial) == position;
        holds &= run >= 1 && serial + run <= entries->size && positions[serial + run - 1] == position + run - 1;
        serial++;
    }
    return holds;
}

static bool boxes_cover(const lattice *entries, const block *own_order, int64_t serial, int64_t end) {
    for (int boxes = 0; serial < end && boxes < 2 * entries->order - 1; boxes++) {
        box place = lattice_box(entries, serial, end);
        tiling each = tiling_of(&place, entries->storage, 1);
        for (int64_t i = 0; i < each.count; i++)
            if (block_offset(own_order, tiling_tile(&each, i).start) != serial++) return false;
    }
    box none = lattice_box(entries, end, end);
    return serial == end && box_size(&none) == 0;
}

TEST(the_entries_of_slabs_are_found_in_the_file) {
    for (uint64_t trial = 0; trial < 30; trial++) {
        SCOPED_POOL(scratch);
        uint64_t state = trial;
        array_header array = {.order = 1 + (int)test_choice(&state, 4), .storage = (memory_order)(trial % 2)};
        int64_t step[MAX_ORDER];
        layout on;
        for (int n = 0; n < array.order; n++) {
            array.shape[n] = 1 + test_choice(&state, 40 / array.order);
            step[n] = 1 + test_choice(&state, array.shape[n]);
        }
        EXPECT_OK(layout_choose(test_team(), NULL, array.order, array.shape, C_ORDER, &on));
        slab_grid slabs = slab_grid_of(&on, C_ORDER, step, NULL);
        slab part;
        lattice entries;
        int64_t *positions = NULL;
        EXPECT_OK(
            slab_grid_slab(&scratch, &slabs, test_choice(&state, slabs.count), TENFOLD_FLOAT64, C_ORDER, NULL, &part));
        EXPECT_OK(lattice_of_slab(&scratch, &array, &part, &entries));
        int64_t count = list_positions(&scratch, &array, &part, &positions);
        EXPECT(count == entries.size);
        EXPECT(maps_both_ways(&entries, positions, size_product(array.order, array.shape)));
        block own_order = file_order(&array, part.x.layout.shape);
        int64_t first = test_choice(&state, count + 1);
        EXPECT(boxes_cover(&entries, &own_order, first, first + test_choice(&state, count - first + 1)));
    }
}
