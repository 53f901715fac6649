# make suite                  trains every task with three seeds, and scores it: see docs/suite.md
# make suite COMPARE='A B'    prints the results in those directories side by side
# make suite TUNING='A=1 B=2' does so with other values for constants of lib/base/tuning.h
# make test-tuning            checks that such a value reaches the runs
# make suite-programs         only builds what suite.py needs; suite-mujoco adds the MuJoCo tasks

.PHONY: suite suite-programs tuned-library suite-mujoco test-tuning

WORLD_OBJECTS := $(call objects,tests/suite/world*.c)
SUITE_OBJECTS := $(WORLD_OBJECTS) $(call objects,tests/suite/task.c tests/suite/table.c)
FLAGS_tests/suite = $(PUBLIC_FLAGS) $(CODE_FLAGS) -Itests $(call package,--cflags check)

$(BUILD)/tests/suite/test_worlds $(BUILD)/tests/learning/test_cases: $(SUITE_OBJECTS)

$(BUILD)/tests/suite/task: $(call objects,tests/suite/main.c) $(SUITE_OBJECTS) $(BUILD)/libe2c.so
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(call link_shared,../..) -ldl -lm -o $@

$(BUILD)/tests/suite/worlds.so: $(call objects,tests/suite/plugin.c) $(WORLD_OBJECTS) \
		$(BUILD)/libe2c.so
	@mkdir -p $(@D)
	$(LINK) -shared $(filter %.o,$^) $(call link_shared,../..) -lm -o $@

suite-programs: $(BUILD)/tests/suite/task $(BUILD)/tests/suite/worlds.so $(PLUGINS)

MODELS ?= $(shell $(PYTHON) -c 'from importlib.resources import files; \
	print(files("gymnasium") / "envs/mujoco/assets")')

suite-mujoco: $(BUILD)/libe2c.so
	$(MAKE) -C examples/cheetah plugin OUT=$(abspath $(BUILD))/mujoco \
		E2C_FLAGS='-I$(abspath include) -L$(abspath $(BUILD)) -le2c'
	cp '$(or $(MODELS),$(error run `pip install gymnasium`, or set MODELS))'/*.xml $(BUILD)/mujoco

wants_mujoco = $(if $(TASKS),$(filter mujoco%,$(TASKS)),$(filter long all,$(SET)))
suite_option = $(if $($2),--$1='$(subst ','\'',$($2))')

# A library of its own, whose sources find a changed copy of the header first.
TUNED := $(BUILD)/tuned
tuned-library:
	@mkdir -p $(TUNED)/base
	@for name in $(foreach change,$(TUNING),$(firstword $(subst =, ,$(change)))); do \
		grep -q "define $$name " lib/base/tuning.h || \
		{ echo "No constant is called $$name"; exit 1; }; done
	@sed $(foreach change,$(TUNING),-e '/define $(subst =, /s/ [0-9][^ ]*/ ,$(change))/') \
		lib/base/tuning.h >$(TUNED)/base/tuning.h
	@$(MAKE) BUILD=$(TUNED) CPPFLAGS='-iquote $(TUNED)' $(TUNED)/$(SONAME)

suite: $(if $(TUNING),tuned-library)
suite: suite-programs $(if $(COMPARE),,$(if $(wants_mujoco),suite-mujoco))
	@$(RUN_PYTHON) tests/suite/suite.py --build=$(BUILD) $(if $(COMPARE),--compare $(COMPARE)) \
		$(call suite_option,set,SET) $(call suite_option,tasks,TASKS) \
		$(call suite_option,seeds,SEEDS) $(call suite_option,keys,KEYS) \
		$(call suite_option,scale,SCALE) $(call suite_option,jobs,JOBS) \
		$(if $(TUNING),--library=$(TUNED)) $(call suite_option,out,OUT)

# The defaults solve this task, and a discount that never rises to 1 cannot.
test-tuning:
	$(MAKE) suite TASKS=late-reward SEEDS=1 TUNING=UNBIASED_FROM=1e9 OUT=$(TUNED)/runs
	grep -v '"return": 30,' $(TUNED)/runs/late-reward/seed-1/result.json
