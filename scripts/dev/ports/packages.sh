#!/usr/bin/env bash
# Installing libraries in a prefix of their own, without root. apt itself would switch the system's mpirun and BLAS.
prefix=${prefix:?}

from_conda() { # PACKAGE...
    local conda=${CONDA:-$(command -v micromamba mamba conda | sed -n 1p)}
    [[ $conda ]] || { echo "This port needs micromamba, mamba or conda, on the PATH or as CONDA=PROGRAM." >&2 && return 1; }
    "$conda" create --quiet --yes --prefix "$prefix/conda" --override-channels --channel conda-forge "$@" >/dev/null
}

# apt with lists and a cache of its own, and any further options in apt_options.
apt_options=()
private_apt() {
    mkdir -p "$prefix"/apt/{lists,archives}/partial
    apt-get -qq -o Dir::State::Lists="$prefix/apt/lists" -o Dir::Cache="$prefix/apt" -o Debug::NoLocking=1 \
        -o APT::Sandbox::User="$(id -un)" "${apt_options[@]}" "$@"
}

# Absolute links, and the paths in pkg-config's files, are made to lead into the prefix.
unpack_archives() {
    local archive link
    for archive in "$prefix"/apt/archives/*.deb; do dpkg-deb --extract "$archive" "$prefix"; done
    rm -r "$prefix/apt"
    find "$prefix" -path "$prefix/conda" -prune -o -type l -lname '/*' -print | while read -r link; do
        ln -sfn "$prefix$(readlink "$link")" "$link"
    done
    find "$prefix/usr" -type f -name '*.pc' | while read -r link; do relocate "$link"; done
}

relocate() { # FILE
    sed -Ei "s#(=\"?|-I|-L)/usr#\\1$prefix/usr#g" "$1"
}

# With whatever they need that the system lacks.
from_debian() { # PACKAGE...
    private_apt update
    private_apt install --download-only --reinstall --no-install-recommends "$@"
    unpack_archives
}

# With all that they need.
from_debian_for() { # ARCHITECTURE PACKAGE...
    local apt_options=(-o APT::Architecture="$1" -o APT::Architectures::="$1" -o Dir::State::Status=/dev/null)
    from_debian "${@:2}"
}

# Those packages alone, from the system's own mirror.
from_debian_release() { # RELEASE PACKAGE...
    local mirror
    private_apt update
    # shellcheck disable=SC2016 # the variable is apt's
    mirror=$(private_apt indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    echo "deb ${DEBIAN_MIRROR:-$mirror} $1 main" >"$prefix/apt/sources.list"
    local apt_options=(-o Dir::Etc::SourceList="$prefix/apt/sources.list" -o Dir::Etc::SourceParts=-
        -o Dir::State::Status=/dev/null)
    private_apt update
    (cd "$prefix/apt/archives" && private_apt download "${@:2}")
    unpack_archives
}

# Debian's MPICH launcher, as `mpirun`. It alone is told where the prefix's libraries are.
add_hydra() {
    printf '#!/usr/bin/env bash\nLD_LIBRARY_PATH=%q exec %q -genv LD_LIBRARY_PATH "" "$@"\n' \
        "$prefix/usr/lib/$(cc -print-multiarch)" "$prefix/usr/bin/mpiexec.hydra" >"$prefix/usr/bin/mpirun"
    chmod +x "$prefix/usr/bin/mpirun"
}

describe_package() { # NAME CFLAGS LIBS
    printf 'Name: %s\nDescription:\nVersion: 0\nCflags: %s\nLibs: %s\n' "$@"
}
