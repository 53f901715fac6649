# make soak     trains on one thread for SOAK_MINUTES, and fails if resident memory grows

SOAK_MINUTES ?= 30

.PHONY: soak
soak: $(BUILD)/tests/host/soak
	rm -rf $(BUILD)/soak && mkdir $(BUILD)/soak
	$< $(SOAK_MINUTES) $(BUILD)/soak

$(BUILD)/tests/host/soak: $(BUILD)/obj/tests/host/soak.o $(BUILD)/libe2c.so
	@mkdir -p $(@D)
	$(LINK) $< $(call link_shared,../..) -o $@
