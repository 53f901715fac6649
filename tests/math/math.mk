# make test-openblas    the numeric tests against each of Debian's three builds of OpenBLAS
# make test-arm         the numeric tests, built for AArch64 and run under qemu

.PHONY: test-numeric test-openblas test-arm

NUMERIC_TESTS := $(filter $(BUILD)/tests/math/% $(BUILD)/tests/nn/%,$(TESTS))

test-numeric: $(NUMERIC_TESTS)
	@set -e; for test in $^; do $(EMULATOR) $$test; done

OPENBLAS_VARIANTS := pthread openmp serial
openblas_directory = /usr/lib/$(shell $(CC) -print-multiarch)/openblas-$1

test-openblas: $(OPENBLAS_VARIANTS:%=test-openblas-%)

test-openblas-%: $(NUMERIC_TESTS)
	@: $(if $(wildcard $(call openblas_directory,$*)/libopenblas.so.0),, \
		$(call missing,The $* build of OpenBLAS,libopenblas0-$*))
	@echo 'OpenBLAS, $* build:'
	@LD_LIBRARY_PATH=$(call openblas_directory,$*) $(MAKE) test-numeric

# The arm64 packages are unpacked under $(BUILD) by an apt with its own state, so this needs no
# root and leaves the host's packages alone.
ARM := $(abspath $(BUILD))/arm
ARM_PACKAGES := libopenblas0-pthread libopenblas-pthread-dev libgfortran5 libjansson4 \
	libjansson-dev check libsubunit0 libsubunit-dev
ARM_APT := apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
	-o Dir::State=$(ARM)/apt -o Dir::State::status=/dev/null -o Dir::Cache=$(ARM)/apt
ARM_LIB := $(ARM)/root/usr/lib/aarch64-linux-gnu
ARM_PATH := $(ARM_LIB):$(ARM_LIB)/openblas-pthread

$(ARM)/root/unpacked:
	mkdir -p $(ARM)/apt/lists/partial $(@D)
	$(ARM_APT) update
	cd $(ARM)/apt && $(ARM_APT) download $(ARM_PACKAGES)
	for package in $(ARM)/apt/*.deb; do dpkg -x $$package $(@D) || exit; done
	touch $@

test-arm: $(ARM)/root/unpacked
	@: $(call require_program,aarch64-linux-gnu-gcc,gcc-aarch64-linux-gnu)
	@: $(call require_program,qemu-aarch64,qemu-user)
	PKG_CONFIG_SYSROOT_DIR=$(ARM)/root \
	PKG_CONFIG_LIBDIR=$(ARM_LIB)/pkgconfig:$(ARM_LIB)/openblas-pthread/pkgconfig \
	$(MAKE) test-numeric BUILD=$(ARM) CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
		CPPFLAGS='-isystem $(ARM)/root/usr/include' LDFLAGS='-L$(ARM_LIB) -Wl,-rpath,$(ARM_PATH)' \
		EMULATOR='qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$(ARM_PATH)'
