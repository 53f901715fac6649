# Trains mpe2's simple_spread with the installed libe2c: make ARGS='limit=1 steps=1e6'

OUT ?= build
PYTHON ?= python3
export E2C_LIBRARY ?= $(shell pkg-config --variable=libdir e2c)/libe2c.so.1

.PHONY: train
train:
	@mkdir -p $(OUT)
	$(PYTHON) spread.py $(OUT)/policy.safetensors $(ARGS)
