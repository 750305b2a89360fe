# Installing and packing. DESTDIR stages the files elsewhere, and leaves no trace in them.
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
DATADIR ?= $(PREFIX)/share
INSTALL ?= install
# With this in tenfold.pc, a user's program finds the library under any prefix. Distributions want none.
RPATH_FLAGS ?= $(if $(filter /usr /usr/,$(PREFIX)),,-Wl,-rpath,$${libdir})

space := $(subst ,, )
hash := \#
for_pkg_config = $(subst $(hash),\$(hash),$(subst ",\",$(subst ',\',$(subst $(space),\$(space),$(1)))))
# A relative folder would mean nothing in tenfold.pc, and an unexpanded ~ would become a folder of that name.
staged = $(if $(filter /%,$(firstword $(1))),$(call for_shell,$(DESTDIR)$(1)),$(error \
    cannot install in '$(1)': PREFIX and the folders under it must be absolute paths))

TO_BIN = $(call staged,$(BINDIR))
TO_INCLUDE = $(call staged,$(INCLUDEDIR))
TO_LIB = $(call staged,$(LIBDIR))
TO_DATA = $(call staged,$(DATADIR)/tenfold)
TO_MANUAL = $(call staged,$(DATADIR)/man/man1)
TO_COMPLETIONS = $(call staged,$(DATADIR)/bash-completion/completions)

# Made with the rest, so that `sudo make install` after `make` writes nothing in the source tree.
all: $(BUILD)/tenfold.1 $(BUILD)/completion.bash

$(BUILD)/describe-program: $(BUILD)/scripts/make/install/describe_program.o $(filter-out %/main.o,$(CLI_OBJECTS)) \
        $(LIBRARY_OBJECTS)
	$(LINK) $^ $(PACKAGE_LIBS) $(POPT_LIBS) $(LDLIBS) -o $@

$(BUILD)/tenfold.1 $(BUILD)/completion.bash: $(BUILD)/%: scripts/make/install/%.in $(BUILD)/describe-program
	$(BUILD)/describe-program < $< > $@.part
	mv $@.part $@

# Where the linker finds what the libraries need in their turn.
comma := ,
LINK_FOLDERS = $(subst -Wl$(comma)-rpath$(comma),-Wl$(comma)-rpath-link$(comma),$(LIBRARY_RPATHS))
# MPI's flags are spelled out, since a wrapper has no package, and a package's name may find another MPI later.
# The definitions keep mpi.h from asking a C++ program for the library of the C++ bindings, which MPI-3 removed.
PKG_CONFIG_LINES = \
    $(call for_shell,prefix=$(call for_pkg_config,$(PREFIX))) \
    $(call for_shell,includedir=$(call for_pkg_config,$(INCLUDEDIR))) \
    $(call for_shell,libdir=$(call for_pkg_config,$(LIBDIR))) \
    '' \
    'Name: tenfold' \
    'Description: CP, Tucker and block-term decompositions of tensors across MPI processes' \
    'Version: $(VERSION)' \
    $(call for_shell,Cflags: -I$${includedir} $(MPI_CFLAGS) -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX) \
    $(call for_shell,Libs: -L$${libdir} $(RPATH_FLAGS) -ltenfold $(MPI_LIBS) $(LINK_FOLDERS)) \
    $(call for_shell,Libs.private: -fopenmp $(LDFLAGS) $(PACKAGE_LIBS) $(LDLIBS))

.PHONY: install uninstall dist test-install
# Python follows the link to tenfold-plot, and finds its modules beside it.
install: all
	umask 022 && mkdir -p $(TO_BIN) $(TO_INCLUDE) $(TO_LIB)/pkgconfig $(TO_MANUAL) $(TO_COMPLETIONS) \
	    $(TO_DATA)/python/tenfold/plot $(TO_DATA)/slurm
	$(INSTALL) -m 755 $(BUILD)/tenfold $(TO_BIN)
	$(INSTALL) -m 755 scripts/scaling $(TO_BIN)/tenfold-scaling
	$(INSTALL) -m 644 scripts/slurm/* $(TO_DATA)/slurm
	$(INSTALL) -m 755 src/python/tenfold-plot $(TO_DATA)/python
	$(INSTALL) -m 644 src/python/tenfold/*.py src/python/tenfold/py.typed $(TO_DATA)/python/tenfold
	$(INSTALL) -m 644 src/python/tenfold/plot/*.py $(TO_DATA)/python/tenfold/plot
	ln -sfr $(TO_DATA)/python/tenfold-plot $(TO_BIN)/tenfold-plot
	$(INSTALL) -m 644 include/tenfold.h src/fortran/tenfold.f90 $(TO_INCLUDE)
	$(INSTALL) -m 644 $(BUILD)/libtenfold.a $(TO_LIB)
	$(INSTALL) -m 755 $(BUILD)/libtenfold.so $(TO_LIB)/libtenfold.so.$(VERSION)
	ln -sf libtenfold.so.$(VERSION) $(TO_LIB)/$(SONAME)
	ln -sf $(SONAME) $(TO_LIB)/libtenfold.so
	ln -sfr $(TO_LIB)/$(SONAME) $(TO_DATA)/python/tenfold/libtenfold.so
	printf '%s\n' $(PKG_CONFIG_LINES) | $(INSTALL) -m 644 /dev/stdin $(TO_LIB)/pkgconfig/tenfold.pc
	$(INSTALL) -m 644 $(BUILD)/tenfold.1 $(TO_MANUAL)
	$(INSTALL) -m 644 $(BUILD)/completion.bash $(TO_COMPLETIONS)/tenfold

uninstall:
	$(RM) $(TO_BIN)/tenfold $(TO_BIN)/tenfold-plot $(TO_BIN)/tenfold-scaling $(TO_INCLUDE)/tenfold.h $(TO_INCLUDE)/tenfold.f90
	$(RM) $(TO_LIB)/libtenfold.a $(TO_LIB)/libtenfold.so $(TO_LIB)/$(SONAME) $(TO_LIB)/libtenfold.so.$(VERSION)
	$(RM) $(TO_LIB)/pkgconfig/tenfold.pc $(TO_MANUAL)/tenfold.1 $(TO_COMPLETIONS)/tenfold
	$(RM) $(addprefix $(TO_DATA)/slurm/,$(notdir $(wildcard scripts/slurm/*)))
	$(RM) -r $(TO_DATA)/python
	rmdir $(TO_DATA)/slurm $(TO_DATA) 2>/dev/null || true

dist:
	@test -e .git || { echo 'make dist packs the latest commit, and this is not a git checkout' >&2; exit 1; }
	@git diff --quiet HEAD || echo 'note: the tarball leaves out the changes that are not committed' >&2
	@mkdir -p $(BUILD)
	git archive --prefix=tenfold-$(VERSION)/ -o $(BUILD)/tenfold-$(VERSION).tar.gz HEAD

test-install:
	$(PYTHON) -m pytest -q -p no:cacheprovider tests/install

-include $(BUILD)/scripts/make/install/describe_program.d
