"""Runs, evaluations, stopping and resuming, in one process and with workers."""

import os
import signal
import subprocess
import sys
import traceback
from pathlib import Path

import libe2c
import pytest
from toys import BRIEF, Crew, Gamble, Pointers, SafetyGamble


@pytest.fixture(autouse=True)
def interruptible():
    """A shell starts its background jobs with Ctrl-C ignored, and the package respects that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def at_step(number, action):
    """Makes environments that do `action` in that step of their process."""
    taken = []

    def hook(_env):
        taken.append(0)
        if len(taken) == number:
            action()

    return lambda price=1: Gamble(price, hook)


def steps_saved(directory):
    lines = []
    result = libe2c.train(
        Gamble, out=directory, resume=True, progress=lambda news: lines.append(news.line)
    )
    assert result.data["steps"] == BRIEF["steps"]
    return int(lines[0].split(" at ")[1].split()[0])


def test_a_run_shows_its_progress_and_leaves_its_files(capsys):
    result = libe2c.train(Gamble, limit=50, **BRIEF)
    assert result.directory == Path("runs/Gamble-1") and "Every limit is met" in str(result)
    assert {"report.html", "metrics.csv", "policy.safetensors"} <= set(os.listdir(result.directory))
    assert "100% [####" in capsys.readouterr().err
    assert "1 of 1 run met" in libe2c.report("runs").read_text()
    with pytest.raises(libe2c.Error, match="already holds a run"):
        libe2c.train(Gamble, out=result.directory, **BRIEF)
    with pytest.raises(libe2c.Error, match="did you mean `steps`"):
        libe2c.train(Gamble, stpes=5)


@pytest.mark.parametrize("workers", [0, 1])
def test_ctrl_c_saves_the_run_and_a_resume_needs_no_keys(workers):
    parent = os.getpid()
    make_env = at_step(100, lambda: [os.kill(pid, signal.SIGINT) for pid in {parent, os.getpid()}])
    with pytest.raises(libe2c.Interrupted, match="resume=True") as caught:
        libe2c.train(make_env, workers=workers, keys={"env.price": 0}, **BRIEF)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    assert steps_saved(caught.value.directory) == 128
    assert libe2c.evaluate(caught.value.directory, Gamble).costs == {"cost": 0}


def test_a_second_ctrl_c_does_not_wait():
    make_env = at_step(100, lambda: [signal.raise_signal(signal.SIGINT) for _ in range(2)])
    with pytest.raises(KeyboardInterrupt) as caught:
        libe2c.train(make_env, out="run", **BRIEF)
    assert not isinstance(caught.value, libe2c.Interrupted)
    assert steps_saved("run") == 64


def test_sigterm_saves_a_bundled_task_and_then_ends_the_process():
    program = """if True:
        import libe2c, signal
        stop = lambda news: news.share > 0.5 and signal.raise_signal(signal.SIGTERM)
        keys = {"steps": 2000, "envs": 2, "rollout": 50, "episodes": 4}
        libe2c.train("rover", out="run", keys=keys, progress=stop)"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == -signal.SIGTERM
    lines = []
    libe2c.train("run", resume=True, progress=lambda news: lines.append(news.line))
    assert lines[0] == "Resuming run at 1.1k steps."


def divide_by_zero():
    return 1 / 0


@pytest.mark.parametrize("workers", [0, 1])
def test_an_exception_keeps_its_traceback_and_the_run_is_saved(workers):
    with pytest.raises(ZeroDivisionError) as caught:
        libe2c.train(at_step(150, divide_by_zero), out="run", workers=workers, **BRIEF)
    assert "divide_by_zero" in "".join(traceback.format_exception(caught.value))
    assert "of seed" in caught.value.__notes__[0] and "resume=True" in caught.value.__notes__[1]
    assert steps_saved("run") == 128


def test_a_worker_that_dies_ends_the_run_with_a_checkpoint():
    with pytest.raises(libe2c.WorkerDied, match="Killed"):
        libe2c.train(
            at_step(70, lambda: os.kill(os.getpid(), signal.SIGKILL)), out="run", workers=2, **BRIEF
        )
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
    assert steps_saved("run") == 128


def test_a_seed_that_always_kills_its_worker_does_not_block_the_test():
    seeds = []
    libe2c.train(
        lambda: Gamble(hook=lambda env: seeds.append(env.seed)), out="run", limit=50, **BRIEF
    )
    seeds.clear()
    libe2c.evaluate("run", lambda: Gamble(hook=lambda env: seeds.append(env.seed)), envs=1)

    def make_env():
        return Gamble(hook=lambda env: env.seed == seeds[20] and os._exit(5))

    options = {"out": "test", "resume": True, "workers": 1, "envs": 1}
    with pytest.raises(libe2c.WorkerDied, match="exit status 5"):
        libe2c.evaluate("run", make_env, **options)
    result = libe2c.evaluate("run", make_env, **options)
    assert (result.data["failed_episodes"], result.outcome) == (1, "not confirmed")


def test_an_exception_in_making_the_environment_or_in_progress_comes_through():
    with pytest.raises(TypeError, match="colour"):
        libe2c.train(Gamble, keys={"env.colour": "red"}, **BRIEF)
    with pytest.raises(ZeroDivisionError):
        libe2c.train(Gamble, out="run", progress=lambda news: 1 / (news.share < 0.5), **BRIEF)
    assert steps_saved("run") == 128


@pytest.mark.parametrize("make_env", [Gamble, Crew, Pointers])
def test_workers_change_no_bit(make_env):
    for workers in (0, 3):
        libe2c.train(make_env, out=f"{workers}", workers=workers, **BRIEF)
    assert Path("0/policy.safetensors").read_bytes() == Path("3/policy.safetensors").read_bytes()


def test_workers_may_be_spawned():
    Path("main.py").write_text(f"""if __name__ == "__main__":
        import libe2c, multiprocessing, sys
        sys.path.append({str(Path(__file__).parent)!r})
        from toys import BRIEF, Gamble
        multiprocessing.set_start_method("spawn")
        libe2c.train(Gamble, out="run", workers=1, **BRIEF)""")
    subprocess.run([sys.executable, "main.py"], check=True)
    assert Path("run/result.json").exists()


@pytest.mark.parametrize("workers", [0, 2])
def test_an_evaluation_brings_the_limits_and_tries_each_condition(workers):
    trained = libe2c.train(Gamble, out="run", limits={"cost": 50, "wear": 11}, **BRIEF)
    assert libe2c.evaluate("run", Gamble).mean_return == trained.mean_return
    conditions = {"env.price": [1, 1000, 2.5]}
    result = libe2c.evaluate(
        "run", Gamble, conditions=conditions, out="grid", record=True, workers=workers
    )
    assert not result.met and result.data["keys"] == {"env.price": "1000"}
    assert result.limits["wear"]["mean"] == 10 and Path("grid/report.html").exists()
    assert len(libe2c.load("run").verdicts) == 4


def test_a_warm_start_keeps_the_limits_and_the_arguments():
    libe2c.train(Gamble, out="first", limit=7, keys={"env.price": 0}, **BRIEF)
    result = libe2c.train(Gamble, start=libe2c.load("first"), **BRIEF)
    assert result.limits["cost"]["limit"] == 7 and result.costs == {"cost": 0}


def test_a_plug_in_goes_by_its_path_and_a_rebuilt_one_is_refused():
    plugin = Path("template.so")
    plugin.write_bytes(Path(os.environ["E2C_BUILD"], "examples/template.so").read_bytes())
    assert libe2c.train(plugin, out="run", **BRIEF).data["plugin"] == "template.so"
    os.utime(plugin, (0, 0))
    with pytest.raises(libe2c.Error, match="restart Python"):
        libe2c.train(plugin, **BRIEF)


@pytest.mark.parametrize("workers", [0, 2])
def test_arguments_are_remembered_though_they_have_capitals_or_no_default(workers):
    def make_env(unitPrice):
        return Gamble(unitPrice)

    libe2c.train(make_env, out="run", keys={"env.unitPrice": 0}, workers=workers, **BRIEF)
    assert libe2c.evaluate("run", make_env, workers=workers).costs == {"cost": 0}
    assert libe2c.train(make_env, out="run", resume=True, steps=512).costs == {"cost": 0}
    assert libe2c.evaluate("run", SafetyGamble).costs["cost"] > 0  # Another task gets none.
    with pytest.raises(TypeError, match="lambda N:"):
        libe2c.train(lambda **_any: Gamble(), keys={"env.N": 3}, **BRIEF)


def test_an_argument_that_selects_the_environment_is_remembered():
    def make_env(safety=False):
        return SafetyGamble() if safety else Gamble()

    libe2c.train(make_env, out="run", keys={"env.safety": True}, **BRIEF)
    assert libe2c.evaluate("run", make_env).data["task"] == "SafetyGamble"
    assert libe2c.train(make_env, out="run", resume=True, steps=512).data["steps"] == 512


@pytest.mark.parametrize("workers", [0, 2])
def test_the_time_limit_the_costs_and_the_filter_follow_a_policy(workers):
    options = {"max_steps": 2, "costs": {"cost": "wear", "guard": "cost"}, "safety_filter": "guard"}
    libe2c.train(Gamble, out="run", **options, **BRIEF)
    for result in (
        libe2c.evaluate("run", Gamble, workers=workers),
        libe2c.train(Gamble, out="run", resume=True, steps=512, workers=workers),
        libe2c.train(Gamble, start="run", **BRIEF),
    ):
        assert result.costs["cost"] == 4 and result.data["filter"]["name"] == "guard"
    result = libe2c.evaluate("run", Gamble, max_steps=3, safety_filter="")
    assert result.costs["cost"] == 6 and "filter" not in result.data
    with pytest.raises(libe2c.Error, match="max_steps"):
        libe2c.train(Gamble, out="run", resume=True, max_steps=3)


def test_the_info_never_stands_in_for_a_costs_function():
    costs = {"cost": lambda _env, _agent, _info: 10}
    libe2c.train(Gamble, out="run", costs=costs, **BRIEF)
    with pytest.raises(TypeError, match="`cost`: give `costs` again"):
        libe2c.evaluate("run", Gamble)
    assert libe2c.evaluate("run", Gamble, costs=costs).costs == {"cost": 50}


def test_an_evaluation_tests_the_teacher_beside_the_policy():
    libe2c.train(Gamble, out="run", **BRIEF)
    assert libe2c.evaluate("run", Gamble, teacher=lambda *_: 1).data["teacher"]["return"] == 5
    lander = Path(os.environ["E2C_BUILD"], "examples/lander.so")
    libe2c.train(lander, out="lander", **BRIEF)
    assert libe2c.evaluate("lander", lander, teacher=True).data["teacher"]["costs"] == {"crash": 0}


def test_a_simulator_in_a_worker_can_end_its_own_processes():
    class Launcher(Gamble):
        def close(self):
            with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(3)"]) as started:
                started.terminate()
            with open("endings", "a") as endings:
                print(started.returncode, file=endings)

    libe2c.train(Launcher, workers=1, **{**BRIEF, "envs": 1})
    assert Path("endings").read_text().split() == [str(-signal.SIGTERM)] * 2
