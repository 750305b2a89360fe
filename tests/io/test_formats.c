/* Round trips on every process count. The tests of the program compare the files with other tools'. */
#include "base/text.h"
#include "io/format.h"
#include "io/model_file.h"
#include "io/tensor_file.h"
#include "model/planted.h"
#include "support/fixtures.h"

/* Those that this build reads back. */
static const char *const tensor_files[] = {
    "x.npy", "x.npz", "x.raw", "x.mat",
#ifdef HAVE_HDF5
    "x.h5",
#endif
#ifdef HAVE_NETCDF
    "x.nc",
#endif
};

static void expect_to_read(const char *path, const tenfold_options *options, const whole *values, tenfold_dtype type) {
    SCOPED_POOL(scratch);
    tensor back;
    EXPECT_OK(read_tensor(&scratch, path, options, &back));
    whole found = whole_of_tensor(&scratch, &back);
    EXPECT(back.local.type == type && found.order == values->order);
    EXPECT(memcmp(found.shape, values->shape, (size_t)found.order * sizeof *found.shape) == 0);
    EXPECT(whole_distance(&found, values) == 0);
}

static void round_trip(const char *name, const whole *values, tenfold_dtype type, memory_order storage) {
    SCOPED_POOL(scratch);
    const char *path = test_path(&scratch, name);
    tensor x = tensor_of_whole(&scratch, values, type, storage);
    EXPECT_OK(tensor_file_write(&x, (tensor_notes){0}, path));
    /* A raw file needs these, and for the others the order is that of the tensor in memory. */
    bool is_fortran = (storage == FORTRAN_ORDER) == (strstr(name, ".raw") != NULL);
    expect_to_read(path,
                   test_options(&scratch, "shape", shape_text(values->order, values->shape).text, "dtype",
                                dtype_name(type), "order", is_fortran ? "F" : "C", NULL),
                   values, type);
}

TEST(tensors_come_back_exactly) {
    uint64_t state = 7;
    for (int trial = 0; trial < DTYPE_COUNT * COUNT_OF(tensor_files); trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
        int order = 2 + (int)test_choice(&state, 4);
        int64_t shape[MAX_ORDER];
        for (int n = 0; n < order; n++) shape[n] = 1 + test_choice(&state, 6);
        whole values = whole_random(&scratch, type, order, shape, state);
        round_trip(tensor_files[trial / DTYPE_COUNT], &values, type, (memory_order)test_choice(&state, 2));
    }
}

TEST(a_tensor_of_several_tiles_in_short_runs_comes_back) {
    SCOPED_POOL(scratch);
    whole values = whole_random(&scratch, TENFOLD_COMPLEX128, 3, (int64_t[]){23, 19, 701}, 1);
    round_trip("x.npy", &values, TENFOLD_COMPLEX128, C_ORDER);
    round_trip("x.npz", &values, TENFOLD_COMPLEX128, C_ORDER);
}

#ifdef HAVE_HDF5
/* As if the arrays were too large for version 5. A format's writer is handed a file that exists. */
static void write_v73(const char *path, const container_contents *contents) {
    if (team_is_root(test_team())) fclose(fopen(path, "w"));
    EXPECT_OK(team_agree(test_team(), TENFOLD_OK));
    EXPECT_OK(mat73_write(test_team(), path, contents));
}

TEST(matlab_v73_tensors_come_back) {
    for (tenfold_dtype type = TENFOLD_FLOAT32; type <= TENFOLD_COMPLEX128; type++) {
        SCOPED_POOL(scratch);
        const char *path = test_path(&scratch, "large.mat");
        whole values = whole_random(&scratch, type, 3, (int64_t[]){3, 5, 4}, type);
        tensor x = tensor_of_whole(&scratch, &values, type, C_ORDER);
        held_array array = held_array_of("X", 3, values.shape, type, &x.local, true);
        write_v73(path, &(container_contents){1, .arrays = &array});
        expect_to_read(path, NULL, &values, type);
    }
}

TEST(matlab_v73_models_come_back) {
    SCOPED_POOL(scratch);
    const char *path = test_path(&scratch, "model.mat");
    held_array arrays[4];
    container_contents contents = {.arrays = arrays};
    layout on;
    model saved;
    model back;
    json_t *meta = NULL;
    EXPECT_OK(layout_choose(test_team(), NULL, 3, (int64_t[]){5, 2, 4}, C_ORDER, &on));
    EXPECT_OK(model_create(&scratch, &CP_SIZE(3), TENFOLD_COMPLEX128, &on, &saved));
    model_randomise(&saved, random_stream(1, "test"));
    saved.weights[1] = 7;
    EXPECT_OK(model_add_arrays(&saved, "", false, &contents));
    EXPECT_OK(model_meta_text(&scratch, &saved, NULL, &contents.meta));
    write_v73(path, &contents);
    EXPECT_OK(model_file_read(&scratch, test_team(), path, &back, &meta));
    whole expected = whole_of_model(&scratch, &saved);
    whole found = whole_of_model(&scratch, &back);
    EXPECT(whole_distance(&found, &expected) == 0);
    EXPECT(json_integer_value(json_object_get(meta, "format_version")) == 1);
}
#endif
