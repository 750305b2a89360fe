#!/usr/bin/env bash
# Debian's MPICH with its ScaLAPACK, Clang and BLIS, unoptimised and with few tests, for CI. The build must pass over the
# system's HDF5 and ScaLAPACK for Open MPI.
# shellcheck disable=SC2034,SC2154 # the variables are those of `run`
lib=$prefix/usr/lib/$(cc -print-multiarch)
headers=$prefix/usr/include/$(cc -print-multiarch)

install_libraries() {
    from_debian mpich libmpich12 libmpich-dev libucx0 libucx-dev libscalapack-mpich-dev libblis-openmp-dev liblapack3
    add_hydra
    relocate "$prefix/usr/bin/mpicc.mpich"
    # What Debian's alternatives would choose.
    ln -s mpicc.mpich "$prefix/usr/bin/mpicc"
    ln -s mpich.pc "$lib/pkgconfig/mpi.pc"
    describe_package blas "-I$headers/blis-openmp" "-L$lib/blis-openmp -lblis -lblas" >"$lib/pkgconfig/blas.pc"
    describe_package lapack '' "-L$lib/lapack -l:liblapack.so.3" >"$lib/pkgconfig/lapack.pc"
}

enter() {
    export PORT_FOREIGN_MPIRUN=/usr/bin/mpirun.openmpi
    export PORT_LOADS='libmpich.so libscalapack-mpich libblis libomp libhdf5_serial' PORT_LACKS='libmpi.so libopenblas'
    export PATH=$prefix/usr/bin:$PATH PKG_CONFIG_PATH=$lib/pkgconfig MPICH_CC=clang UCX_TLS=self,sm
    # An rpath of the old kind also serves the libraries' own needs.
    settings=(CC=mpicc 'CFLAGS=-O0 -Werror' 'LINALG_PACKAGES=scalapack-mpich lapacke blas' 'LDFLAGS=-Wl,--disable-new-dtags')
    process_counts=(2) # this MPICH never yields a core while it waits
    suites=(dist/test_collectives dist/test_routine dist/test_eigen io/test_formats api/test_library)
    cli_tests=()
}
