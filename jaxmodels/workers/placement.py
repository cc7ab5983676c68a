"""Where jobs run. None of this changes a result, so a run may be resumed somewhere else."""

import os
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from jaxmodels.settings import Settings

if TYPE_CHECKING:
    from jaxmodels.workers.jobs import Workers


class Placement(Settings):
    address: str | None = Field(
        None, description="Run on Ray: local starts a private one; auto or HOST:PORT joins a cluster."
    )
    workers: int | None = Field(None, ge=1, le=4096, description="Cores to use on this machine. Default: all allowed.")
    device: Literal["auto", "cpu", "gpu", "tpu"] = Field(
        "auto", description="Where to train networks: cpu, gpu or tpu."
    )

    @property
    def cores(self) -> int:
        """Within the process's affinity, its container's quota and its Slurm allocation."""
        import joblib

        granted = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE") or joblib.cpu_count()
        return self.workers or min(int(joblib.cpu_count()), int(granted))

    def start(self) -> AbstractContextManager["Workers"]:
        if self.address:
            from jaxmodels.workers.cluster import ray_workers

            return ray_workers(self.address, self.cores, self.device)
        from jaxmodels.workers.local import local_workers

        return local_workers(self.cores, self.device)
