"""What `explain` gives: a workload's kernels."""

from dataclasses import dataclass, field

from frit import c
from frit._library import Handle, to_text


@dataclass(frozen=True)
class Kernel:
    name: str
    component: str
    tile: str
    operators: tuple[str, ...]
    cut: str  # Why it is not part of an earlier kernel.
    flops: int
    bytes: int
    source: str = field(repr=False)

    def __str__(self) -> str:
        lines = [f"{self.name}: {self.component}, {self.tile}", " ".join(self.operators), self.cut]
        return "\n    ".join(filter(None, lines))


@dataclass(frozen=True)
class Plan:
    kernels: tuple[Kernel, ...]  # Those of one run.
    prepare_kernels: tuple[Kernel, ...]  # Those that run once, on the constants.
    scratch_bytes: int

    def __str__(self) -> str:
        totals = (
            f"kernels: {len(self.kernels)} a run, {len(self.prepare_kernels)} to prepare; "
            f"scratch: {self.scratch_bytes} bytes"
        )
        return "\n".join([*map(str, self.kernels), totals])


def _read_kernel(info: c.FritKernelInfo) -> Kernel:
    texts = {
        name: to_text(getattr(info, name))
        for name in ("name", "component", "tile", "cut", "source")
    }
    operators = tuple(map(to_text, info.operators[: info.operator_count]))
    return Kernel(operators=operators, flops=info.flops, bytes=info.bytes, **texts)


def read_plan(workload: Handle) -> Plan:
    def kernels(stage: int) -> tuple[Kernel, ...]:
        indices = range(c.frit_workload_kernel_count(workload, stage))
        return tuple(
            _read_kernel(c.frit_workload_kernel(workload, stage, i).contents) for i in indices
        )

    scratch_bytes = c.frit_workload_region_bytes(workload, c.FritRegion.SCRATCH)
    return Plan(kernels(c.FritStage.RUN), kernels(c.FritStage.PREPARE), scratch_bytes)
