# make test-peers   holds the library against Python packages, which it installs in $(BUILD)/peers
#
# PEERS_PYTHON=PATH uses an interpreter that already has requirements.txt.
# PYTEST_FLAGS='-k safetensors' selects tests.

PEERS_PYTHON ?= $(BUILD)/peers/bin/python

.PHONY: test-peers
test-peers: all $(if $(filter $(BUILD)/peers/%,$(PEERS_PYTHON)),$(BUILD)/peers/installed)
	E2C_BUILD='$(abspath $(BUILD))' $(PEERS_PYTHON) -B -m pytest -p no:cacheprovider \
		$(PYTEST_FLAGS) tests/peers

$(BUILD)/peers/installed: tests/peers/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	touch $@
