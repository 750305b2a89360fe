#!/usr/bin/env bash
# Debian's libraries for 64-bit Arm, a cross compiler and the NEON kernels, under QEMU. The system's own mpirun starts it.
# shellcheck disable=SC2034,SC2154 # the variables are those of `run`
lib=$prefix/usr/lib/aarch64-linux-gnu

install_libraries() {
    from_debian_for arm64 libopenmpi-dev libscalapack-openmpi-dev libopenblas-pthread-dev liblapacke-dev librandom123-dev \
        libzip-dev libjansson-dev libpopt-dev libhdf5-dev zlib1g-dev libcsv-dev check
    # What Debian's alternatives would choose.
    ln -s "$lib"/openblas-pthread/*.so* "$lib"
    ln -s "$lib/openblas-pthread/pkgconfig/openblas.pc" "$lib/pkgconfig"
    ln -s ompi-c.pc "$lib/pkgconfig/mpi.pc"
    ln -s openblas.pc "$lib/pkgconfig/blas.pc"
    ln -s openblas.pc "$lib/pkgconfig/lapack.pc"
}

enter() {
    export PKG_CONFIG_LIBDIR=$lib/pkgconfig
    export OMPI_MCA_btl_vader_single_copy_mechanism=none # QEMU lacks the system call
    settings=("CC=aarch64-linux-gnu-gcc --sysroot=$prefix" LD=aarch64-linux-gnu-ld OBJCOPY=aarch64-linux-gnu-objcopy)
    goals=("$build/tenfold" "$build/libtenfold.so")
    emulator=(qemu-aarch64 -cpu neoverse-n1 -L "$prefix")
    cli_tests=(tests/solve/test_als.py tests/io/test_released.py)
}
