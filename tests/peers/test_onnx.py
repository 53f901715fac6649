"""Exported ONNX models, held to the checker, and in ONNX Runtime to the library's own agents."""

import ctypes
import json
import math
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from safetensors import safe_open

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("E2C_BUILD", ROOT / "build"))
LIBRARY = ctypes.CDLL(str(BUILD / "libe2c.so"))
SAMPLED, GREEDY = 1, 2
STEPS, BATCH, EPISODE = 1000, 3, 50

RUNS = {
    "controls": "rover",
    "separate-memories": "rover env.agents=3 actor.layers=gru7-dense24-gru20 actor.shared=false",
    "unlike-groups": "speaker-listener actor.layers=gru16",
    "cutoff": "safe-spread limit=0 actions=sampled",
    "lidar": "lidar-target",
    "medley": "MEDLEY actor.layers=dense32-gru16",
}
FORMAT_1 = ["rover", "safe-spread"]

# Each is in the table of supported operators in the manual of Unity's Sentis 2.
PORTABLE = {
    *("Abs", "Add", "ArgMax", "Asinh", "Cast", "Clip", "Concat", "CumSum", "Div", "Equal", "Exp"),
    *("Gather", "Greater", "Identity", "IsNaN", "Less", "MatMul", "Max", "Min", "Mul", "Pad"),
    *("Range", "ReduceMax", "ReduceSum", "Relu", "Reshape", "Shape", "Sigmoid", "Slice", "Sqrt"),
    *("Sub", "Tanh", "Transpose", "Where"),
}


@pytest.fixture(scope="module", params=[*RUNS, *FORMAT_1])
def path(request, tmp_path_factory):
    if request.param in FORMAT_1:
        return ROOT / f"tests/formats/1/{request.param}-policy.safetensors"
    directory = tmp_path_factory.mktemp(request.param)
    task, *keys = RUNS[request.param].split()
    if task == "MEDLEY":
        task = directory / "medley.so"
        source = Path(__file__).with_name("medley.c")
        flags = ["-shared", "-fPIC", f"-I{ROOT}/include", f"-L{BUILD}"]
        subprocess.run(["cc", *flags, source, "-le2c", "-o", task], check=True)
    command = [BUILD / "e2c", "train", task, *keys, "steps=20000", "episodes=200", "threads=1"]
    result = subprocess.run([*command, "--out", directory / "run"], capture_output=True, text=True)
    assert result.returncode in (0, 3), result.stderr
    return directory / "run/policy.safetensors"


def read_policy(path):
    with safe_open(path, framework="np") as file:
        names = file.keys()
        return file.metadata(), {name: file.get_tensor(name) for name in names}


def address(array):
    return ctypes.c_void_p(array.ctypes.data)


class Stream:
    """SplitMix64, as the library branches it for an agent's action in one step."""

    INCREMENT, ACTIONS = 0x9E3779B97F4A7C15, 7

    def __init__(self, seed, step, agent):
        for index in (self.ACTIONS, step, agent):
            seed = self.mix(self.mix(seed + self.INCREMENT) + index * self.INCREMENT)
        self.state = seed

    @staticmethod
    def mix(bits):
        bits %= 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        return bits ^ bits >> 31

    def uniform(self):
        self.state += self.INCREMENT
        return (self.mix(self.state) >> 40) / 2**24

    def normal(self):
        radius = math.sqrt(-2 * math.log(1 - self.uniform()))
        return radius * math.cos(2 * math.pi * self.uniform())


class Scene:
    """Inputs around a group's normalisers: near, far, stuck and dead, with lists of any count."""

    def __init__(self, group, tensors):
        self.group, self.tensors, self.random = group, tensors, np.random.default_rng(1)
        self.observation = None

    def draw(self, kind, part, *shape):
        centre = self.tensors.get(f"{kind}_centre", self.tensors.get(f"{kind}_mean"))[part]
        scale = self.tensors.get(f"{kind}_asinh_scale", self.tensors.get(f"{kind}_scale"))[part]
        spread = self.random.choice([0.1, 1, 1, 3, 1000]) / np.where(scale > 0, scale, 1)
        return self.random.normal(centre, spread, (*shape, len(centre))).astype(np.float32)

    def at(self, step):
        if step % 10 < 7:
            self.observation = self.draw("observation", slice(None), BATCH)
        elif step % 10 == 7:
            self.observation = self.observation.copy()
            self.observation[:, : step // 10 % 12] = step // 10 % 2 * 0.5
        inputs, first = {"observation": self.observation}, 0
        for number, listed in enumerate(self.group.get("lists", [])):
            slots, size = 1 + step % (listed["max_count"] + 3), listed["entity_size"]
            entities = self.draw("entity", slice(first, first + size), BATCH, slots)
            counts = self.random.integers(0, slots + 1, (BATCH, 1), np.int32)
            entities[np.arange(slots) >= counts] = np.nan
            inputs |= {f"entities_{number}": entities, f"count_{number}": counts}
            first += size
        legal = [self.random.random((BATCH, size)) for size in self.group["choices"]]
        legal = [(part > 0.3) | (part == part.max(1, keepdims=True)) for part in legal]
        return inputs | {"mask": np.hstack([np.zeros((BATCH, 0)), *legal]).astype(np.float32)}


def act_in_library(agent, group, inputs, row):
    lists = range(len(group.get("lists", [])))
    entities = np.array([inputs[f"entities_{i}"][row].ctypes.data for i in lists], np.uintp)
    counts = np.array([inputs[f"count_{i}"][row, 0] for i in lists], np.uint32)
    mask = inputs["mask"][row].astype(np.uint8)
    seen = address(inputs["observation"][row]), address(entities), address(counts)
    choices = np.zeros(len(group["choices"]), np.int32)
    controls, novelty = np.zeros(len(group["controls"]), np.float32), np.zeros(1, np.float32)
    actions = address(choices), address(controls)
    assert LIBRARY.e2c_agent_act_with_entities(*actions, agent, *seen, address(mask)) == 0
    watched = LIBRARY.e2c_agent_monitor(address(novelty), agent, *seen) == 0
    found = {"choices": choices, "controls": controls, "novelty": novelty[:watched]}
    return {name: values for name, values in found.items() if values.size}


def noise_for(group, streams):
    uniforms = [[stream.uniform() for _ in group["choices"]] for stream in streams]
    normals = [[stream.normal() for _ in group["controls"]] for stream in streams]
    return {"choice_noise": np.float32(uniforms), "control_noise": np.float32(normals)}


def assert_runtime_follows(model, policy, mode, scene):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(str(model), options)
    index = int(session.get_modelmeta().custom_metadata_map["first_agent"])
    widths = {port.name: port.shape[-1] for port in session.get_inputs()}
    names = [port.name for port in session.get_outputs()]
    agents = [ctypes.c_void_p() for _ in range(BATCH)]
    for agent in agents:
        assert LIBRARY.e2c_agent_create(ctypes.byref(agent), policy, index, mode) == 0
    for step in range(STEPS):
        if step % EPISODE == 0:
            seeds = range(1 + step, 1 + step + BATCH)
            carried = {"memory", "history"} & widths.keys()
            state = {name: np.zeros((BATCH, widths[name]), np.float32) for name in carried}
            for agent, seed in zip(agents, seeds, strict=True):
                LIBRARY.e2c_agent_reset(agent, ctypes.c_uint64(seed))
        streams = [Stream(seed, step % EPISODE, index) for seed in seeds]
        inputs = scene.at(step) | noise_for(scene.group, streams) | state
        results = session.run(names, {name: inputs[name] for name in widths})
        outputs = dict(zip(names, results, strict=True))
        state = {name: outputs.pop(f"next_{name}") for name in carried}
        rows = [act_in_library(agent, scene.group, inputs, row) for row, agent in enumerate(agents)]
        assert outputs.keys() == rows[0].keys()
        for name, found in outputs.items():
            expected = np.array([row[name] for row in rows])
            tolerance = 1e-5 * (np.maximum(expected, 1) if name == "novelty" else 1)
            assert (np.abs(found - expected) <= tolerance).all(), (step, name, found, expected)
    for agent in agents:
        LIBRARY.e2c_agent_destroy(agent)


@pytest.mark.parametrize("mode", [SAMPLED, GREEDY])
def test_the_runtime_repeats_the_actions_and_novelty_of_the_library(path, mode, tmp_path):
    metadata, tensors = read_policy(path)
    groups = json.loads(metadata["policy"])["team"]["groups"]
    policy, model = ctypes.c_void_p(), tmp_path / "actor.onnx"
    assert LIBRARY.e2c_policy_load(ctypes.byref(policy), bytes(path), None) == 0
    for actor in range(LIBRARY.e2c_policy_actor_count(policy)):
        assert LIBRARY.e2c_policy_export_onnx(policy, bytes(model), actor, mode) == 0
        loaded = onnx.load(model)
        onnx.checker.check_model(loaded, full_check=True)
        assert {node.op_type for node in loaded.graph.node} <= PORTABLE
        name = next(entry.value for entry in loaded.metadata_props if entry.key == "group")
        number = [group["name"] for group in groups].index(name)
        own = {key.removeprefix(f"groups.{number}."): value for key, value in tensors.items()}
        assert_runtime_follows(model, policy, mode, Scene(groups[number], own))
    LIBRARY.e2c_policy_destroy(policy)


def test_the_program_writes_the_tested_mode_with_the_verdict(path, tmp_path):
    metadata, _ = read_policy(path)
    description = json.loads(metadata["policy"])
    groups = description["team"]["groups"]
    subprocess.run([BUILD / "e2c", "export", path, "--out", tmp_path / "a.onnx"], check=True)
    models = [onnx.load(model) for model in tmp_path.glob("a*.onnx")]
    assert len(models) == sum(1 if description["shared"] else each["agents"] for each in groups)
    for model in models:
        stated = {entry.key: entry.value for entry in model.metadata_props}
        assert stated["verdict"] == metadata["verdict"]
        assert stated["actions"] == json.loads(stated["conditions"])["actions"]
        noisy = any(port.name.endswith("_noise") for port in model.graph.input)
        assert noisy == (description["actions"] == "sampled")
        assert stated["monitor_episodes"] == ("0" if metadata["e2c_format"] == "1" else "200")
        assert (model.ir_version, model.opset_import[0].version) == (7, 12)
