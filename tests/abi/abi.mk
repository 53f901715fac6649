# make test-abi       fails on any change that would break a program built against a release
# make abi-baseline   rewrites tests/abi/baseline from the present headers and library
#
# abidiff reads debug information, so CFLAGS must hold -g, as it does by default.

run_abi = CC='$(CC)' $(RUN_PYTHON) tests/abi/$1 $(BUILD)/libe2c.so

.PHONY: test-abi abi-baseline need-abigail
need-abigail:
	@: $(call require_program,abidiff,abigail-tools)

test-abi: need-abigail $(BUILD)/exports.ok $(BUILD)/tests/abi/test_sizes $(BUILD)/abi/client
	$(call run_abi,abi.py check)
	$(call run_abi,planted.py)
	$(BUILD)/tests/abi/test_sizes
	$(BUILD)/abi/client

abi-baseline: need-abigail $(BUILD)/exports.ok
	$(call run_abi,abi.py freeze)

$(BUILD)/abi/client: tests/abi/client.c $(wildcard tests/abi/baseline/1.0/e2c/*.h) $(BUILD)/libe2c.so
	@mkdir -p $(@D)
	$(LINK) -std=c99 -Itests/abi/baseline/1.0 $< $(call link_shared,..) -o $@
