$(addprefix $(BUILD)/tests/eval/test_,cases sequence after_training): $(call objects,tests/eval/fate.c)
