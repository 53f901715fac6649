# make monitor-survey FLEET=RUN LANDER=RUN    what the monitors of two trained policies flag

.PHONY: monitor-survey

$(filter $(BUILD)/tests/monitor/%,$(TESTS)): $(call objects,tests/entities/crowd.c)
$(BUILD)/tests/monitor/test_faults: $(call objects,tests/suite/world*.c)

$(BUILD)/tests/monitor/survey: $(call objects,tests/monitor/survey.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $< $(call link_shared,../..) -ldl -o $@

monitor-survey: $(BUILD)/tests/monitor/survey $(PLUGINS)
	$(if $(FLEET),$< '$(FLEET)' fleet 100 goal=0-2 motion=3-4 command=5-6 lidar=7-22 left=7-14 \
		right=15-22 robots=23-42 nearest=23-27 second=28-32)
	$(if $(LANDER),$< '$(LANDER)' $(BUILD)/examples/lander$(PLUGIN) 500 position=0-1 velocity=2-3 \
		motors=4-5 x=0 height=1 speed=2 climb=3 thrust=4 tilt=5)
