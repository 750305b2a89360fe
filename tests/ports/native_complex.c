/* Writes x.h5 with HDF5 2's own complex types, which the tests' h5py may be too old to do. Entry k is k − k/2 i. */
#include <complex.h>
#include <hdf5.h>

int main(void) {
#if H5_VERSION_GE(2, 0, 0)
    const char *names[] = {"single", "double", "big_endian", "half", "compressed"};
    hid_t types[] = {H5T_COMPLEX_IEEE_F32LE, H5T_COMPLEX_IEEE_F64LE, H5T_COMPLEX_IEEE_F32BE, H5T_COMPLEX_IEEE_F16LE,
                     H5T_COMPLEX_IEEE_F64BE};
    double complex values[5 * 3 * 7];
    for (int k = 0; k < 5 * 3 * 7; k++) values[k] = k - k / 2.0 * I;
    hid_t file = H5Fcreate("x.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(3, (hsize_t[]){5, 3, 7}, NULL);
    hid_t chunked = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(chunked, 3, (hsize_t[]){2, 2, 3});
    H5Pset_deflate(chunked, 1);
    for (int i = 0; i < 5; i++) {
        hid_t creation = i == 4 ? chunked : H5P_DEFAULT;
        hid_t dataset = H5Dcreate2(file, names[i], types[i], space, H5P_DEFAULT, creation, H5P_DEFAULT);
        if (H5Dwrite(dataset, H5T_NATIVE_DOUBLE_COMPLEX, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0) return 1;
        H5Dclose(dataset);
    }
    return H5Fclose(file) < 0;
#endif
}
