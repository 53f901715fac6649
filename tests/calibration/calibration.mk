# make calibration    how often the verdict errs on costs whose true figure is known

.PHONY: calibration

CALIBRATION := $(BUILD)/tests/calibration
SCENARIOS := $(call objects,tests/calibration/scenarios.c)

$(CALIBRATION)/test_calibration: $(SCENARIOS)

$(CALIBRATION)/table: $(call objects,tests/calibration/table.c) $(SCENARIOS) $(BUILD)/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(TEST_LIBS) -o $@

calibration: $(CALIBRATION)/table
	$<
