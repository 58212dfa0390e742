"""Times PyTorch on CUDA by the method of `frit bench`: eager, eager in a CUDA graph, and compiled
in a CUDA graph. Each workload has a process; all compile at once, and they are timed in turn."""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import torch
import torch._inductor.config

from torch_workloads import WORKLOADS, Workload, make, select

WARM_UP_SECONDS = 0.4
RUNS_PER_SAMPLE = 20
SAMPLES = 9
RUNS_BEFORE_CAPTURE = 3
TOLERANCE = 3e-2  # Of the largest output.

Run = Callable[[], torch.Tensor]


def sample_seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    for _ in range(RUNS_PER_SAMPLE):
        run()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def median_us(run: Callable[[], object]) -> float:
    warmed = 0.0
    while warmed < WARM_UP_SECONDS:
        warmed += sample_seconds(run)
    return statistics.median(sample_seconds(run) for _ in range(SAMPLES)) / RUNS_PER_SAMPLE * 1e6


def median_us_in_graph(run: Run, expected: torch.Tensor) -> float:
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        for _ in range(RUNS_BEFORE_CAPTURE):
            run()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        output = run()
    graph.replay()
    largest = expected.abs().max().item()
    torch.testing.assert_close(output, expected, rtol=0, atol=TOLERANCE * largest)
    return median_us(graph.replay)


@cache
def workload(name: str) -> Workload:
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    return make(name, "cuda")


@cache
def runner(name: str, compiled: bool) -> Run:
    module = workload(name).module
    if compiled:
        torch._inductor.config.freezing = True
        torch._inductor.config.compile_threads = 1  # The other workloads keep the cores busy.
        module = torch.compile(module)
    return partial(module, *workload(name).inputs)


def load(name: str) -> dict[str, float]:
    workload(name)
    return {}


def time_eager(name: str) -> dict[str, float]:
    """Comes before compiling, so that cuDNN tries its algorithms while the card is quiet."""
    run = runner(name, compiled=False)
    expected = run()
    return {"eager_us": median_us(run), "graph_us": median_us_in_graph(run, expected)}


def compile_module(name: str) -> dict[str, float]:
    start = time.perf_counter()
    runner(name, compiled=True)()
    return {"compile_seconds": time.perf_counter() - start}


def time_compiled(name: str) -> dict[str, float]:
    expected = runner(name, compiled=False)()
    return {"compiled_us": median_us_in_graph(runner(name, compiled=True), expected)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a JSON file, rewritten after each step")
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'conv_*'")
    arguments = parser.parse_args()
    names = select(list(WORKLOADS), arguments.patterns)
    workers = {name: ProcessPoolExecutor(1, get_context("spawn")) for name in names}
    results: dict[str, dict[str, float]] = {name: {} for name in names}
    report = {
        "device": torch.cuda.get_device_name(),
        "version": torch.__version__,
        "workloads": results,
    }
    failed = False
    for step in (load, time_eager, compile_module, time_compiled):
        # The generator submits a job only once the one before it has been waited for.
        jobs = ((name, workers[name].submit(step, name)) for name in names)
        for name, job in list(jobs) if step in (load, compile_module) else jobs:
            if job.exception():
                failed = True
            else:
                results[name] |= job.result()
            print(step.__name__, name, job.exception() or job.result(), flush=True)
        arguments.output.write_text(json.dumps(report, indent=2) + "\n")
    raise SystemExit(failed)


if __name__ == "__main__":
    main()
