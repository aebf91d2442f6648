"""How many of mutmut's mutants of `core/tasks` the rules' own tests kill: `python -m tests.bench.mutants [MODULE...]`.

It needs `pip install mutmut==3.10.0`, and prints each mutant that survives. Mutmut makes the mutants, but its runner
starts pytest anew for each and leaves properties out. So this swaps each mutant into one running pytest, and calls the
tests that reach its function, so these take no fixtures. Like mutmut, it leaves a module's constants alone.
"""

import difflib
import importlib
import signal
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from mutmut.mutation.file_mutation import create_mutations

from tests.support.zones import local_zone

REPOSITORY = Path(__file__).parents[2]
# The simulated nights are left out, because each survivor would have to sit through all of them.
TOPICS = """
    waiting lines gate telling lifecycle reports task_events task_outcomes scripts fallback budget schedule awake
    format_1
"""
LEAST_SHARE = 0.9
# A mutant that keeps the processor busy for this many seconds is in an endless loop.
LONGEST_RUN = 20


def mutants_of(path):
    """Each mutant as the name of its function, the function's source, and that source with the fault in it."""
    source = path.read_text().replace("    @property\n", "").replace("    @classmethod\n", "")
    # Mutmut reads its settings from the folder that it runs in.
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("setup.cfg").write_text("[mutmut]\nsource_paths = src\n")
        module, mutations, *_ = create_mutations(path.name, source)
    for mutation in mutations:
        if hasattr(function := mutation.contained_by_top_level_function, "params"):
            mutated = function.deep_replace(mutation.original_node, mutation.mutated_node)
            yield function.name.value, module.code_for_node(function), module.code_for_node(mutated)


def function_named(module, name):
    """A function of the module, or the function behind a method or property of one of its classes."""
    classes = [item for item in vars(module).values() if isinstance(item, type) and item.__module__ == module.__name__]
    found = [vars(owner)[name] for owner in (module, *classes) if name in vars(owner)]
    return [getattr(item, "fget", None) or getattr(item, "__func__", item) for item in found]


@contextmanager
def swapped(functions, source):
    """Run the functions with another source."""
    made = {}
    exec("from __future__ import annotations\n" + source, functions[0].__globals__, made)
    mutant, parts = made[functions[0].__name__], ("__code__", "__defaults__", "__kwdefaults__")
    kept = [(function, part, getattr(function, part)) for function in functions for part in parts]
    for function, part, _ in kept:
        setattr(function, part, getattr(mutant, part))
    try:
        yield
    finally:
        for function, part, value in kept:
            setattr(function, part, value)


def first_to_fail(tests):
    signal.setitimer(signal.ITIMER_VIRTUAL, LONGEST_RUN)
    try:
        for test in tests:
            try:
                test()
            except (Exception, pytest.fail.Exception):
                return test
        return None
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def give_up(*_):
    raise TimeoutError


class Mutating:
    """A pytest plugin. It notes which functions each test reaches, and tries the mutants once all tests have passed."""

    def __init__(self, paths):
        self.paths, self.tests_by_code = paths, defaultdict(list)
        self.made, self.killed = Counter(), Counter()

    def pytest_collection(self):
        settings.register_profile("mutants", settings.get_profile("quick"), phases=[Phase.generate], max_examples=30)
        settings.load_profile("mutants")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item):
        reached = set()
        sys.settrace(lambda frame, *_: reached.add(frame.f_code))
        try:
            return (yield)
        finally:
            sys.settrace(None)
            test = partial(item.obj, **(item.callspec.params if hasattr(item, "callspec") else {}))
            for code in reached:
                self.tests_by_code[code].append(test)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session):
        result = yield
        if not session.testsfailed:
            with local_zone("UTC"):
                for path in self.paths:
                    self.try_mutants(path)
        return result

    def try_mutants(self, path):
        module = importlib.import_module(f"dsh_gauge.core.tasks.{path.stem}")
        for name, source, mutated in mutants_of(path):
            functions = function_named(module, name)
            tests = self.tests_by_code[functions[0].__code__]
            with swapped(functions, mutated):
                killer = first_to_fail(tests)
            self.made[path.stem] += 1
            if killer:
                with swapped(functions, source):
                    assert first_to_fail([killer]) is None, f"{killer} fails with no mutant in {name}."
                self.killed[path.stem] += 1
                tests.sort(key=lambda test: test is not killer)  # It is likely to kill the next mutant too.
            else:
                changes = difflib.unified_diff(source.splitlines(), mutated.splitlines(), n=0)
                print(f"\n{path.stem}.{name}", *(line for line in list(changes)[2:] if line[0] != "@"), sep="\n")


def main(names):
    signal.signal(signal.SIGVTALRM, give_up)
    paths = [path for path in sorted(REPOSITORY.glob("core/tasks/*.py")) if not names or path.stem in names]
    run = Mutating(paths)
    files = [str(REPOSITORY / f"tests/rules/test_{topic}.py") for topic in TOPICS.split()]
    if failure := pytest.main(["-q", "--assert=plain", "-p", "no:cacheprovider", *files], plugins=[run]):
        return failure
    for name, made in run.made.items():
        print(f"{name}: {run.killed[name]} of {made}")
    share = run.killed.total() / run.made.total()
    print(f"killed: {run.killed.total()} of {run.made.total()} ({share:.1%})")
    return int(share < LEAST_SHARE)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
