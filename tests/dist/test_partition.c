#include "dist/partition.h"
#include "support/fixtures.h"

SERIAL_TEST(uneven_blocks_in_any_order_are_recognised_and_flawed_ones_refused) {
    SCOPED_POOL(memory);
    const int64_t shape[] = {10, 6};
    box boxes[] = {{2, {3, 0}, {7, 1}}, {2, {0, 1}, {3, 5}}, {2, {0, 0}, {3, 1}}, {2, {3, 1}, {7, 5}}};
    partition cut;
    EXPECT_OK(partition_of_boxes(&memory, shape, 4, boxes, &cut));
    EXPECT(cut.parts[0] == 2 && cut.parts[1] == 2 && cut.bounds[0][1] == 3 && cut.bounds[1][1] == 1);
    EXPECT(cut.cells[0] == 2 && cut.cells[1] == 1 && cut.cells[2] == 0 && cut.cells[3] == 3);
    EXPECT_REFUSED(partition_of_boxes(&memory, (int64_t[]){11, 6}, 4, boxes, &cut), "mode 0");
    boxes[0] = boxes[3];
    boxes[1] = boxes[2];
    EXPECT_REFUSED(partition_of_boxes(&memory, shape, 4, boxes, &cut), "repeats");
    boxes[0].start[1] = 0;
    EXPECT_REFUSED(partition_of_boxes(&memory, shape, 4, boxes, &cut), "mode 1");
}

SERIAL_TEST(empty_blocks_get_empty_parts_where_a_grid_has_room) {
    SCOPED_POOL(memory);
    const int64_t shape[] = {10, 6};
    box boxes[] = {box_nothing(2),      {2, {3, 0}, {7, 1}}, {2, {0, 1}, {3, 5}},
                   {2, {0, 0}, {3, 1}}, {2, {3, 1}, {7, 5}}, box_nothing(2)};
    partition cut;
    EXPECT_OK(partition_of_boxes(&memory, shape, 6, boxes, &cut));
    EXPECT(cut.parts[0] == 3 && cut.parts[1] == 2 && cut.bounds[0][2] == 10 && cut.bounds[0][3] == 10);
    EXPECT(memcmp(cut.cells, (int64_t[]){4, 2, 1, 0, 3, 5}, sizeof(int64_t[6])) == 0);
    EXPECT_OK(partition_of_boxes(&memory, shape, 5, boxes, &cut));
    EXPECT(cut.parts[0] == 2 && cut.parts[1] == 2);
    EXPECT_REFUSED(partition_of_boxes(&memory, shape, 4, boxes, &cut), "Cartesian");
}
