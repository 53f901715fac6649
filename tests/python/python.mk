# make test-python    installs the wheel in a new environment outside the checkout, and tests it there
# make bench-python   the package beside Stable-Baselines3, its overhead, and its workers
#
# BENCH_PYTHON=PATH uses an interpreter that already has bench-requirements.txt.

BENCH_PYTHON ?= $(BUILD)/python/bench/bin/python

.PHONY: test-python bench-python

# Nothing but the new environment is on the PATH, so the package finds no compiler.
test-python: wheel $(PLUGINS)
	@place=$$(mktemp -d) && trap 'rm -rf "$$place"' EXIT && cd "$$place" && \
	$(PYTHON) -m venv venv && \
	venv/bin/pip install --quiet --no-compile --disable-pip-version-check $(abspath $(BUILD))/wheel/*.whl \
		-r $(CURDIR)/tests/python/requirements.txt && \
	USUAL_PATH="$$PATH" PATH="$$place/venv/bin" E2C_BUILD='$(abspath $(BUILD))' \
		PYTHONPYCACHEPREFIX="$$place/cache" \
		venv/bin/python -m pytest -q -p no:cacheprovider $(PYTEST_FLAGS) $(CURDIR)/tests/python

bench-python: $(LIBRARY) $(if $(filter $(BUILD)/python/%,$(BENCH_PYTHON)),$(BUILD)/python/bench/installed)
	E2C_LIBRARY='$(abspath $(LIBRARY))' PYTHONPATH=lib/python $(BENCH_PYTHON) -B tests/python/bench.py \
		$(BENCH_PARTS)

$(BUILD)/python/bench/installed: tests/python/bench-requirements.txt tests/python/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@
