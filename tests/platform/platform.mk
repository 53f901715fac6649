# make test-windows         builds with MinGW-w64; runs the program's tests and Check's under Wine
# make test-windows-quick   the same without the Check programs
# make test-musl            builds against musl, and runs both kinds of test
# make build-macos          compiles and links for Apple silicon, with Zig's Clang
# make build-windows        only builds, in $(BUILD)/windows; likewise build-musl
#
# Debian has no packages of the dependencies for these systems. So OpenBLAS comes from its wheel,
# and Jansson and Check from Debian's source packages, all into $(BUILD)/foreign and without root.

FOREIGN := $(abspath $(BUILD))/foreign
FOREIGN_SYSTEMS := windows musl macos
FOREIGN_PIP ?= $(FOREIGN)/venv/bin/pip
ZIG_VERSION := 0.17.0

CC_windows ?= x86_64-w64-mingw32-gcc
AR_windows := x86_64-w64-mingw32-ar
WHEEL_windows := win_amd64
CC_musl ?= musl-gcc
AR_musl := $(AR)
WHEEL_musl := musllinux_1_2_x86_64
ZIG := env ZIG_GLOBAL_CACHE_DIR=$(FOREIGN)/zig/cache ZIG_LOCAL_CACHE_DIR=$(FOREIGN)/zig/cache \
	$(FOREIGN)/zig/ziglang/zig
CC_macos := $(ZIG) cc -target aarch64-macos
AR_macos := $(ZIG) ar
WHEEL_macos := macosx_11_0_arm64

.PHONY: test-windows test-windows-quick test-musl $(FOREIGN_SYSTEMS:%=build-%)
.PHONY: need-mingw need-musl foreign-pip foreign-programs

# Tools and dependencies

need-mingw:
	@: $(call require_program,$(CC_windows),gcc-mingw-w64-x86-64-win32)

need-musl:
	@: $(call require_program,$(CC_musl),musl-tools)

foreign-pip: $(filter $(FOREIGN)/%,$(FOREIGN_PIP))
pip_into = $(FOREIGN_PIP) install --quiet --disable-pip-version-check --no-compile --upgrade --target

$(FOREIGN)/venv/bin/pip:
	$(PYTHON) -m venv $(FOREIGN)/venv

$(FOREIGN)/zig/ziglang/zig: | foreign-pip
	$(pip_into) $(FOREIGN)/zig ziglang==$(ZIG_VERSION)

$(FOREIGN)/windows/jansson.pc: | need-mingw
$(FOREIGN)/musl/jansson.pc: | need-musl
$(FOREIGN)/macos/jansson.pc: | $(FOREIGN)/zig/ziglang/zig

$(FOREIGN)/sources/unpacked:
	sh tests/platform/dependencies.sh sources $(@D)
	touch $@

$(FOREIGN)/%/openblas.pc: tests/platform/requirements.txt | foreign-pip
	$(pip_into) $(@D)/wheel --platform $(WHEEL_$*) --only-binary=:all: --requirement $<
	sed 's,$${pcfiledir}/../..,$(@D)/wheel/scipy_openblas32,' \
		$(@D)/wheel/scipy_openblas32/lib/pkgconfig/scipy-openblas.pc >$@

$(FOREIGN)/%/jansson.pc: $(FOREIGN)/sources/unpacked
	CC='$(CC_$*)' AR='$(AR_$*)' sh tests/platform/dependencies.sh jansson $(@D) $(<D)

$(FOREIGN)/%/check.pc: $(FOREIGN)/sources/unpacked
	@: $(call require_program,cmake,cmake)
	CC='$(CC_$*)' sh tests/platform/dependencies.sh check $(@D) $(<D)

# Builds

make_for = PKG_CONFIG_PATH= PKG_CONFIG_LIBDIR=$(FOREIGN)/$1 $(MAKE) BUILD=$(BUILD)/$1 \
	CC='$(CC_$1)' AR='$(AR_$1)'

ACTOR := $(BUILD)/tests/platform/act$(EXE)
FLAGS_tests/platform/act.c = $(PUBLIC_FLAGS)

$(ACTOR): $(BUILD)/obj/tests/platform/act.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< $(call link_shared,../..) $(SYSTEM_LIBS) -o $@

foreign-programs: all $(ACTOR)

$(FOREIGN_SYSTEMS:%=build-%): build-%: $(FOREIGN)/%/openblas.pc $(FOREIGN)/%/jansson.pc
	+$(call make_for,$*) foreign-programs

# Tests

# The Check programs that need nothing of POSIX.
FOREIGN_TESTS := platform/test_layer storage/test_archive math/test_kernels math/test_statistics \
	nn/% optimise/% team/% config/test_config config/test_config_limits constraint/% entropy/% env/% \
	eval/% tasks/% job/% formats/% host/test_misuse policy/test_normaliser policy/test_policy \
	policy/test_recall policy/test_waiting entities/test_encoder entities/test_frames \
	train/test_episodes train/test_faults train/test_lemma train/test_phases train/test_reference

# Wine offers to download .NET and a browser unless it is told to do without. It needs Debian's
# wine64-preloader: without that, the heap lands on an address of Windows in one start of 3,000.
WINE ?= wine
EMULATOR_windows = env LC_ALL=C.UTF-8 WINEPREFIX=$(FOREIGN)/wine WINEDEBUG=-all,err+virtual \
	WINEDLLOVERRIDES=mscoree,mshtml,winemenubuilder.exe= \
	"WINEPATH=$(abspath $(BUILD))/windows;$(FOREIGN)/windows/wheel/scipy_openblas32/lib" $(WINE)

$(FOREIGN)/wine/system.reg:
	@: $(call require_program,$(WINE),wine)
	@mkdir -p $(@D)
	$(EMULATOR_windows) wineboot --init 2>$(FOREIGN)/wine.log

test_program = E2C_BUILD='$(abspath $(BUILD))' E2C_FOREIGN='$(abspath $(BUILD))/$1' \
	E2C_EMULATOR='$(EMULATOR_$1)' E2C_CC='$(CC_$1)' $(RUN_PYTHON) tests/platform/test_foreign.py $2
test_library = $(call make_for,$1) test ONLY='$(FOREIGN_TESTS)' EMULATOR='$(EMULATOR_$1)'

test-windows-quick: build-windows foreign-programs $(FOREIGN)/wine/system.reg
	@: $(call require_program,clang,clang) $(call require_program,lld-link,lld)
	$(call test_program,windows)

test-windows: test-windows-quick $(FOREIGN)/windows/check.pc
	+$(call test_library,windows)

test-musl: build-musl foreign-programs $(FOREIGN)/musl/check.pc
	$(call test_program,musl,AnySystem)
	+$(call test_library,musl)
