/* A GPU that fails, or that is wrong and does not say so. */
#include <math.h>
#include <stdlib.h>

#include "api/handles.h"
#include "cuda_runtime_api.h"
#include "data/gpu/gpu.h"
#include "doubles.h"
#include "support/fixtures.h"

static tenfold_status check_operations(tenfold_dtype type) {
    SCOPED_POOL(memory);
    device *gpu = NULL;
    TRY(device_open(&memory, 0, &gpu));
    return gpu_check_operations(gpu, test_team()->solo, type, C_ORDER);
}

static bool is_found_wrong(tenfold_dtype type) {
    return check_operations(type) == TENFOLD_FAILED && strstr(status_message(), "is wrong in");
}

/* The kernels are told apart by their parameters. */
SERIAL_TEST(any_kernel_that_does_nothing_is_found_out) {
    static const char *const kernels[] = {
        "strided_box",  "const float*, double*",   "double, device_tally*", "double, double",
        "loop_filling", "loop_region, const long", "stacked_rows",          "long int, long int, device_tally*"};
    EXPECT_OK(check_operations(TENFOLD_FLOAT32));
    for (int i = 0; i < COUNT_OF(kernels); i++) {
        gpu_double.skip = kernels[i];
        bool is_found = is_found_wrong(TENFOLD_FLOAT32);
        gpu_double.skip = NULL;
        ck_assert_msg(is_found, "%s: %s", kernels[i], status_message());
    }
}

SERIAL_TEST(products_in_tf32_are_found_out) {
    gpu_double.tf32 = true;
    bool is_found = is_found_wrong(TENFOLD_FLOAT32) && is_found_wrong(TENFOLD_COMPLEX64);
    gpu_double.tf32 = false;
    EXPECT(is_found);
}

SERIAL_TEST(the_callers_device_is_left_as_it_was) {
    int64_t count = gpu_double.count;
    gpu_double.count = 3;
    for (int callers = 0; callers < 3; callers++) {
        SCOPED_POOL(memory);
        device *gpu = NULL;
        int after = -1;
        cudaSetDevice(callers);
        EXPECT_OK(device_open(&memory, 1, &gpu));
        pool_release(&memory);
        cudaGetDevice(&after);
        EXPECT(after == callers);
    }
    cudaSetDevice(0);
    gpu_double.count = count;
}

static tenfold_status fit_with_fault(tenfold_tensor *x, tenfold_kind kind, const tenfold_options *options, int64_t at) {
    const group *all = &test_team()->all;
    double_restart(all->rank == at % all->size ? at : 0);
    return tenfold_decompose(x, kind, options, NULL, NULL, NULL);
}

/* One process after the other has the fault, at every `step`th chain of calls. A fault in freeing the last of the
 * memory comes after the result, and so may pass. */
static void fail_calls(bool has_gaps, tenfold_kind kind, const tenfold_options *options, int64_t step) {
    SCOPED_POOL(memory);
    whole values = whole_random(&memory, TENFOLD_FLOAT64, 3, (int64_t[]){7, 6, 5}, 1);
    int64_t failures = 0;
    if (has_gaps) values.values[17] = NAN;
    tenfold_tensor *x = handle_of_whole(&memory, &values, TENFOLD_FLOAT64, C_ORDER);
    for (int64_t at = 1;; at += step) {
        tenfold_status status = fit_with_fault(x, kind, options, at);
        bool had_fault = !harness_all(!gpu_double.has_failed);
        bool has_passed = harness_all(status == TENFOLD_OK);
        EXPECT(gpu_double.allocated == 0);
        EXPECT(has_passed || (had_fault && status == TENFOLD_FAILED && strstr(status_message(), "GPU")));
        failures += !has_passed;
        if (!had_fault) break;
    }
    double_restart(0);
    EXPECT(failures * step > 100);
}

TEST(a_fault_in_any_call_ends_every_process_with_its_message) {
    SCOPED_POOL(memory);
    const char *setting = getenv("GPU_FAULT_STEP");
    int64_t step = setting ? strtoll(setting, NULL, 10) : 7;
    fail_calls(true, TENFOLD_CP,
               test_options(&memory, "device", "gpu", "rank", "2", "method", "als", "max-iters", "3", NULL), step);
    fail_calls(false, TENFOLD_TUCKER,
               test_options(&memory, "device", "gpu", "ranks", "3,3,2", "method", "sthosvd", NULL), step);
}
