# make docs        writes docs/options.md and docs/api.md
# make test-docs   checks every sample, command and link in the manual; see check.py for the markers
#
# SLOW=1 also runs the blocks marked slow. PAGES='README.md' checks those pages alone.

PAGES ?= $(wildcard *.md docs/*.md)
generate_docs = $(RUN_PYTHON) tests/docs/generate.py $(BUILD)/libe2c.so

.PHONY: docs test-docs
docs: $(BUILD)/libe2c.so
	$(generate_docs) docs

test-docs: all
	E2C_BUILD=$(BUILD) $(RUN_PYTHON) tests/docs/test_check.py --quiet
	$(RUN_PYTHON) tests/docs/check.py $(if $(filter 1,$(SLOW)),--slow) $(BUILD) $(PAGES)
