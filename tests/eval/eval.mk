$(BUILD)/tests/eval/test_cases $(BUILD)/tests/eval/test_sequence: $(call objects,tests/eval/fate.c)
