# make fuzz          runs each tests/fuzz/fuzz_NAME.c under libFuzzer, for FUZZ_SECONDS
# make fuzz-NAME     runs one of them
#
# A target may have a dictionary, fuzz_NAME.dict. Its corpus and any failing input stay in
# $(BUILD)/fuzz.

FUZZ_SECONDS ?= 60
FUZZ_CC ?= clang
# Clang does not define the macro by which the arena knows to poison the slack around its arrays.
FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-D__SANITIZE_ADDRESS__
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))

.PHONY: fuzz $(FUZZERS:%=fuzz-%)
fuzz: $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%:
	@: $(call require_program,$(FUZZ_CC),clang)
	$(MAKE) BUILD=$(BUILD)/fuzz CC=$(FUZZ_CC) CFLAGS='$(FUZZ_FLAGS)' $(BUILD)/fuzz/fuzz_$*
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	$(BUILD)/fuzz/fuzz_$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -len_control=0 $(FUZZ_OPTIONS) \
		-artifact_prefix=$(BUILD)/fuzz/$*- $(addprefix -dict=,$(wildcard tests/fuzz/fuzz_$*.dict)) \
		$(BUILD)/fuzz/corpus/$*

# A fragment may give a target more objects, as prerequisites.
$(FUZZERS:%=$(BUILD)/fuzz_%): $(BUILD)/%: $(BUILD)/obj/tests/fuzz/%.o $(LIB_OBJECTS)
	$(LINK) -fsanitize=fuzzer $^ $(LIB_LIBS) -o $@

$(BUILD)/fuzz_files: $(BUILD)/obj/tests/host/sample_run.o
fuzz-files: FUZZ_OPTIONS := -max_len=65536
