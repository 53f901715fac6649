# The tests of the e2c program run the built program, mostly on a plug-in of their own.

CLI_TESTS := $(filter $(BUILD)/tests/cli/%,$(TESTS))
PUPPET := $(BUILD)/tests/cli/puppet.so

$(CLI_TESTS): $(call objects,tests/cli/shell.c) | $(BUILD)/e2c $(PUPPET)
$(call objects,tests/cli/shell.c): | need-check
test-peers: $(PUPPET)

$(PUPPET): $(call objects,tests/cli/puppet.c) $(BUILD)/libe2c.so
	@mkdir -p $(@D)
	$(LINK) -shared $< $(call link_shared,../..) -o $@
