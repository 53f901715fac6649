$(filter $(BUILD)/tests/env/%,$(TESTS)): $(call objects,tests/env/toy.c)
$(BUILD)/tests/env/test_template: $(call objects,examples/template.c)
$(call objects,tests/env/toy.c): | need-check
