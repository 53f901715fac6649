# make lint                  every check; works with -j, and repeats only what has changed
# make lint FILES='a.c b.py' the checks of those files alone

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
RUFF ?= ruff
MYPY ?= mypy

LINT := $(BUILD)/lint
LINTED := $(or $(FILES),$(shell find $(wildcard include lib examples tests docs) -type f) $(wildcard .ci/run))
lint_stamps = $(patsubst %,$(LINT)/%.ok,$(filter $1,$(LINTED)))
stamp = mkdir -p $(@D) && touch $@

.PHONY: lint
lint: $(call lint_stamps,%.c %.h %.py %.sh .ci/run)

$(LINT)/%.c.ok: %.c .clang-format .clang-tidy | need-libraries need-check
	@echo lint $< && mkdir -p $(@D)
	@$(CLANG_FORMAT) --dry-run -Werror $<
	@$(CC) $(call flags,$<) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.ok=.d) $<
	@$(CLANG_TIDY) --quiet $< -- $(call flags,$<) -fno-caret-diagnostics
	@$(stamp)

$(LINT)/%.h.ok: %.h .clang-format
	@$(CLANG_FORMAT) --dry-run -Werror $<
	@$(stamp)

$(LINT)/%.py.ok: %.py .ruff.toml .mypy.ini
	@echo lint $<
	@$(RUFF) check --quiet $< && $(RUFF) format --quiet --diff $<
	@$(if $(filter tests/%,$<),,$(MYPY) --no-error-summary --cache-dir $(LINT)/$<.mypy $<)
	@$(stamp)

$(call lint_stamps,%.sh .ci/run): $(LINT)/%.ok: %
	@echo lint $<
	@shellcheck --external-sources $<
	@$(stamp)

-include $(wildcard $(addprefix $(LINT)/,*/*.d */*/*.d */*/*/*.d))
