#!/usr/bin/env bash
# The conda recipe of docs/building.md: Open MPI 5, a recent GCC, ScaLAPACK, and here an OpenMP build of OpenBLAS.
# shellcheck disable=SC2034,SC2154 # the variables are those of `run`

install_libraries() {
    from_debian mpich librandom123-dev
    add_hydra
    from_conda c-compiler make pkg-config openmpi=5 scalapack 'openblas=*=openmp*' libzip jansson popt \
        'hdf5=1.14.*=mpi_openmpi*' zlib check
    printf 'Name: hdf5\nDescription: HDF5\nVersion: 1.14\nLibs: -lhdf5\n' >"$prefix/conda/lib/pkgconfig/hdf5.pc"
}

enter() {
    export PORT_FOREIGN_MPIRUN=$prefix/usr/bin/mpirun
    export PORT_LOADS='conda/lib/libmpi.so.40 conda/lib/libscalapack conda/lib/libopenblas conda/lib/libhdf5'
    export PORT_LACKS='libopen-rte'
    export PATH=$prefix/conda/bin:$PATH
    settings=(CC=mpicc LDLIBS=-lscalapack "CPPFLAGS=-isystem $prefix/usr/include")
}
