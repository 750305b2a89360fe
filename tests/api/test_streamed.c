/* The library's calls on a tensor that stays in its file. */
#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "support/fixtures.h"

static void free_tensor(void *tensor) {
    tenfold_tensor_free(tensor);
}

static tenfold_tensor *streamed_copy(pool *owner, const whole *values, tenfold_dtype type, const char *name) {
    const char *path = test_path(owner, name);
    tenfold_tensor *x = NULL;
    EXPECT_OK(tenfold_tensor_write(handle_of_whole(owner, values, type, FORTRAN_ORDER), path));
    EXPECT_OK(tenfold_tensor_open_beside(test_context(), 1, &path, NULL, NULL, &x));
    EXPECT_OK(pool_defer(owner, free_tensor, x));
    EXPECT(strcmp(tenfold_tensor_storage(x), "stream") == 0 && !tenfold_tensor_block(x, NULL, NULL, NULL));
    return x;
}

static whole gathered(pool *owner, const tenfold_tensor *x) {
    whole found = whole_zeros(owner, tenfold_tensor_order(x), tenfold_tensor_shape(x));
    void *array = array_of_whole(owner, &found, tenfold_tensor_dtype(x));
    EXPECT_OK(tenfold_tensor_gather(x, NULL, NULL, array));
    return whole_of_array(owner, tenfold_tensor_dtype(x), found.order, found.shape, array);
}

TEST(it_is_gathered_sliced_and_computed_with) {
    for (int type = 0; type < DTYPE_COUNT; type++) {
        SCOPED_POOL(scratch);
        whole values = whole_random(&scratch, type, 3, (int64_t[]){7, 5, 11}, type);
        tenfold_tensor *x = streamed_copy(&scratch, &values, type, "plain.npy"), *part = NULL;
        whole found = gathered(&scratch, x);
        double norm = 0;
        EXPECT(whole_distance(&found, &values) == 0);
        EXPECT_OK(tenfold_norm(x, 2, &norm));
        EXPECT_BELOW(fabs(norm / whole_norm(&values) - 1), 1e-14);
        EXPECT_OK(tenfold_subtensor(x, "::-2,3,1:9", &part));
        found = gathered(&scratch, part);
        tenfold_tensor_free(part);
        bool is_slice = found.order == 2 && found.shape[0] == 4 && found.shape[1] == 8;
        for (int i = 0; is_slice && i < 32; i++)
            is_slice = found.values[i] == values.values[((6 - i / 8 * 2) * 5 + 3) * 11 + 1 + i % 8];
        EXPECT(is_slice);
    }
}

TEST(filling_it_outlasts_the_model_and_leaves_the_file) {
    SCOPED_POOL(scratch);
    const int64_t shape[] = {7, 5, 11};
    double ones[11] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    whole values = whole_random(&scratch, TENFOLD_FLOAT64, 3, shape, 1);
    for (int64_t i = 0; i < values.size; i++) values.values[i] = i % 7 ? 1e200 * values.values[i] : NAN;
    tenfold_tensor *x = streamed_copy(&scratch, &values, TENFOLD_FLOAT64, "gaps.npy");
    tenfold_model *m = NULL;
    tenfold_report *report = NULL;
    EXPECT_OK(tenfold_model_create_cp(test_context(), TENFOLD_FLOAT64, 3, shape, 1, (double[]){3e199},
                                      (const void *[]){ones, ones, ones}, &m));
    EXPECT_OK(tenfold_model_fill(m, x, NULL));
    tenfold_model_free(m);
    whole found = gathered(&scratch, x);
    bool is_filled = true;
    for (int64_t i = 0; i < values.size; i++)
        is_filled &= i % 7 ? found.values[i] == values.values[i] : cabs(found.values[i] / 3e199 - 1) < 1e-14;
    EXPECT(is_filled);
    EXPECT_OK(tenfold_tensor_describe(x, NULL, &report));
    EXPECT(tenfold_report_number(report, "missing") == 0);
    tenfold_report_free(report);
}

typedef struct sightings {
    int64_t passes, partial;
    tenfold_reading latest;
    bool is_orderly;
} sightings;

static void note_reading(const tenfold_reading *now, void *user_data) {
    sightings *seen = user_data;
    bool begins = now->pass != seen->latest.pass;
    seen->is_orderly &= begins ? now->bytes == 0 && seen->latest.bytes == seen->latest.total_bytes
                               : now->bytes >= seen->latest.bytes && now->bytes <= now->total_bytes;
    seen->passes += begins;
    seen->partial += now->bytes > 0 && now->bytes < now->total_bytes;
    seen->latest = *now;
}

TEST(the_reading_and_each_pass_report_their_bytes) {
    SCOPED_POOL(scratch);
    whole values = whole_random(&scratch, TENFOLD_FLOAT32, 3, (int64_t[]){31, 17, 13}, 1);
    tenfold_tensor *x = streamed_copy(&scratch, &values, TENFOLD_FLOAT32, "watched.npy"), *held = NULL;
    sightings seen = {.latest.pass = -1, .is_orderly = true};
    tenfold_context_set_reading_progress(test_context(), note_reading, &seen);
    EXPECT_OK(tenfold_tensor_read(test_context(), test_path(&scratch, "watched.npy"), NULL, &held));
    tenfold_tensor_free(held);
    bool has_read = seen.passes == 1 && seen.latest.pass == 0 && seen.latest.bytes == 4 * 31 * 17 * 13;
    EXPECT_OK(tenfold_decompose(x, TENFOLD_TUCKER, test_options(&scratch, "ranks", "2,2,2", "method", "hosvd", NULL),
                                NULL, NULL, NULL));
    tenfold_context_set_reading_progress(test_context(), NULL, NULL);
    EXPECT(has_read && seen.is_orderly && seen.passes >= 5 && seen.partial >= 4);
}

TEST(it_is_found_again_from_another_folder) {
    SCOPED_POOL(scratch);
    char home[PATH_MAX];
    whole values = whole_random(&scratch, TENFOLD_FLOAT64, 2, (int64_t[]){7, 5}, 1);
    tenfold_tensor *x = streamed_copy(&scratch, &values, TENFOLD_FLOAT64, "near.npy");
    EXPECT(getcwd(home, sizeof home) && chdir(test_path(&scratch, "")) == 0);
    tenfold_status opened = tenfold_tensor_open_beside(test_context(), 1, (const char *[]){"near.npy"}, NULL, NULL, &x);
    EXPECT(chdir(home) == 0 && opened == TENFOLD_OK);
    whole found = gathered(&scratch, x);
    tenfold_tensor_free(x);
    EXPECT(whole_distance(&found, &values) == 0);
}
