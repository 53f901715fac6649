$(BUILD)/tests/learning/test_skills: $(call objects,examples/environments/microgrid.c)
