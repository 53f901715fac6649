$(filter $(BUILD)/tests/policy/% $(BUILD)/tests/io/test_export,$(TESTS)): \
	$(call objects,tests/policy/samples.c tests/policy/shifts.c)

# The manual's sample itself, on a simulator whose agents wait and stop.
$(BUILD)/tests/policy/test_deployed: $(BUILD)/obj/tests/policy/deploy_sample.o
$(BUILD)/obj/tests/policy/deploy_sample.o: examples/deploy.c $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(call flags,$<) $(CPPFLAGS) $(CFLAGS) -Wno-missing-prototypes -Dmain=deploy_sample \
		-De2c_task_create=shifts_create -c $< -o $@
