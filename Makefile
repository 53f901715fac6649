# `make` builds the libraries, the e2c program and the examples in build/.
BUILD ?= build
CFLAGS ?= -O3 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy

PACKAGES := openblas jansson
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
PUBLIC_FLAGS := -std=c11 -D_GNU_SOURCE -Iinclude -pthread $(WARNINGS)
LIB_FLAGS := $(PUBLIC_FLAGS) -Ilib -fPIC -fvisibility=hidden -fno-math-errno -fno-trapping-math \
	$(shell $(PKG_CONFIG) --cflags $(PACKAGES))
LIB_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm -pthread

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $1))
LIB_OBJECTS := $(call objects,lib/*/*.c)
CLI_OBJECTS := $(call objects,examples/cli/*.c examples/cli/*/*.c)
SUPPORT_OBJECTS := $(call objects,tests/support/*.c)
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))

.PHONY: all test clean
.SECONDARY:
all: $(BUILD)/libe2c.so $(BUILD)/e2c

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LIB_FLAGS) $(if $(filter tests/%,$<),-Itests) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/libe2c.so: $(LIB_OBJECTS)
	$(CC) -shared -Wl,-soname,libe2c.so.1 $(CFLAGS) $(LDFLAGS) $^ $(LIB_LIBS) -o $@.1
	ln -sf libe2c.so.1 $@

$(BUILD)/e2c: $(CLI_OBJECTS) $(BUILD)/libe2c.so
	$(CC) $(CFLAGS) $(LDFLAGS) $(CLI_OBJECTS) -L$(BUILD) -le2c -Wl,-rpath,'$$ORIGIN' $(LIB_LIBS) -o $@

$(BUILD)/internal.a: $(LIB_OBJECTS) $(SUPPORT_OBJECTS)
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(BUILD)/internal.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(shell $(PKG_CONFIG) --libs check) $(LIB_LIBS) -o $@

test: $(TESTS)
	@set -e; for test in $^; do $$test; done

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
