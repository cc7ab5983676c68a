"""What a job is, and what a way of running jobs must offer."""

from collections.abc import Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from jaxmodels.store.codec import encode, fingerprint
from jaxmodels.workers.devices import Device

DataT = TypeVar("DataT")
Data_contra = TypeVar("Data_contra", contravariant=True)
Result_co = TypeVar("Result_co", covariant=True)
ONE_CORE = {"PJRT_NPROC": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
LONGEST_REASON = 300  # characters, to fit a cell of the leaderboard


class Job(Protocol[Data_contra, Result_co]):
    """A frozen dataclass whose result depends only on its fields and the shared data."""

    @property
    def result_type(self) -> type[Result_co]: ...

    @property
    def accelerated(self) -> bool:
        """Whether it belongs on a GPU or TPU when there is one."""

    @property
    def program(self) -> Hashable:
        """The same for jobs that share compiled code."""

    @property
    def seconds(self) -> float:
        """A rough guess at its time on one core, for ordering and for the progress bar."""

    def run(self, data: Data_contra) -> Result_co: ...


class PythonJob:
    """A base for jobs that hold the GIL or may crash, and so need a process where others share threads."""

    @property
    def accelerated(self) -> bool:
        return False

    @property
    def program(self) -> Hashable:
        return None


@dataclass(frozen=True, eq=False)
class Shared(Generic[DataT]):
    """Data that many jobs read, and that is sent to the workers once."""

    data: DataT
    key: str  # stands for the data in the names of stored results


def share(data: DataT) -> Shared[DataT]:
    return Shared(data, fingerprint(data))


@dataclass(frozen=True)
class Failure:
    """What stands for the result of a job that raised an error or kept killing its worker."""

    reason: str


class Workers(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs run at once."""

    @property
    def lanes(self) -> int:
        """How many cores or accelerators train networks at once."""

    @property
    def device(self) -> Device:
        """Where networks are trained."""

    def submit(self, job: Job[DataT, object], shared: Shared[DataT]) -> Future[bytes]:
        """Start `perform(job, shared.data)`."""


def perform(job: Job[DataT, object], data: DataT) -> bytes:
    return encode(job.run(data))


def cause_of(error: BaseException) -> BaseException:
    """Ray wraps a job's own error."""
    return getattr(error, "cause", error)


def reason_for(error: BaseException) -> str:
    """An error in one line."""
    cause = cause_of(error)
    first_line = str(cause).strip().partition("\n")[0]
    return f"{type(cause).__name__}: {first_line}"[:LONGEST_REASON]
