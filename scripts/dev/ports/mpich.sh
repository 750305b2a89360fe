#!/usr/bin/env bash
# MPICH 5, Clang, MKL and HDF5 2, without ScaLAPACK or NetCDF, and with Debian 11's Jansson 2.13, libzip 1.7 and popt 1.18.
# shellcheck disable=SC2034,SC2154 # the variables are those of `run`

install_libraries() {
    from_debian_release bullseye libjansson4 libjansson-dev libzip4 libzip-dev libssl1.1 libpopt0 libpopt-dev
    from_conda mpich=5 'hdf5=2.*=mpi_mpich*' mkl-devel
}

enter() {
    local lib
    lib=$prefix/usr/lib/$(cc -print-multiarch)
    export PORT_FOREIGN_MPIRUN=/usr/bin/mpirun.openmpi
    export PORT_LOADS='libmpi.so.12 libmkl_rt libomp libhdf5.so.3 libjansson.so.4.13 libzip.so.4.0'
    export PORT_LACKS='libmpi.so.40 libscalapack libopenblas'
    export PATH=$prefix/conda/bin:$PATH PKG_CONFIG_PATH=$lib/pkgconfig:$prefix/conda/lib/pkgconfig
    export MPICH_CC=clang UCX_TLS=self,sm FI_PROVIDER=shm
    # An rpath of the old kind also serves the libraries' own needs.
    settings=(CC=mpicc NETCDF_PACKAGE= LINALG_PACKAGES=mkl-sdl 'LDFLAGS=-Wl,--disable-new-dtags')
}
