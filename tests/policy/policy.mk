$(filter $(BUILD)/tests/policy/% $(BUILD)/tests/io/test_export,$(TESTS)): \
	$(call objects,tests/policy/samples.c)
