# Trains a MuJoCo robot under a speed limit, with the installed libe2c and Gymnasium's model file.
#
#   make ARGS='seed=2'   builds the plug-in and trains; also `make check` and `make plugin`
#   ROBOT=NAME           cheetah (the default), ant, walker2d or hopper
#   MUJOCO=DIR           a MuJoCo release, or the directory of its Python package, for the system's
#   MODEL=FILE           the robot's XML file, if Gymnasium is not installed for $(PYTHON)

ROBOT :=
OUT ?= build
PYTHON ?= python3
CFLAGS ?= -O2 -Wall -Wextra
E2C_FLAGS = $(shell pkg-config --cflags --libs e2c) \
	-Wl,-rpath,$(shell pkg-config --variable=libdir e2c)
E2C = $(shell pkg-config --variable=prefix e2c)/bin/e2c

MODEL ?= $(shell $(PYTHON) -c 'from importlib.resources import files; \
	print(files("gymnasium") / "envs/mujoco/assets/$(or $(ROBOT:cheetah=half_cheetah),half_cheetah).xml")')

ifdef MUJOCO
MUJOCO_LIBRARY := $(or $(firstword $(wildcard $(MUJOCO)/lib/libmujoco.so* $(MUJOCO)/libmujoco.so*)),\
	$(error there is no libmujoco.so in $(MUJOCO) or its lib))
MUJOCO_FLAGS := -isystem $(MUJOCO)/include $(MUJOCO_LIBRARY) -Wl,-rpath,$(dir $(MUJOCO_LIBRARY))
else
MUJOCO_FLAGS := -lmujoco
endif

.PHONY: train check plugin

train check: plugin
	$(E2C) $@ $(abspath $(OUT))/cheetah.so $(ROBOT:%=env.robot=%) \
		env.model='$(or $(MODEL),$(error run `pip install gymnasium`, or set MODEL))' $(ARGS)

# Always built afresh, since MUJOCO may have changed.
plugin:
	@mkdir -p $(OUT)
	$(CC) $(CFLAGS) -shared -fPIC cheetah.c $(E2C_FLAGS) $(MUJOCO_FLAGS) -lm -o $(OUT)/cheetah.so
