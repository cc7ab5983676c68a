"""How training went, and what it needs to go on."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Self

import jax
import numpy as np
from flax import struct
from jaxtyping import Float, Int, UInt32

from jaxmodels.arrays import NumpyOrJax
from jaxmodels.populations.catalogue import Catalogue
from jaxmodels.populations.namespace import is_known, namespace
from jaxmodels.training.loop import Checkpoint, Status

if TYPE_CHECKING:
    import pandas as pd


class Luck(NamedTuple):
    """What batches and dropout are drawn from."""

    key: UInt32[NumpyOrJax, "2"]
    streams: UInt32[NumpyOrJax, "*networks"]  # folded into the key, to give each network its own


class Bookmark(NamedTuple):
    """Where training stood at its end."""

    checkpoints: list[Checkpoint]  # of each group
    luck: Luck
    task: UInt32[NumpyOrJax, ""]  # a fingerprint of the rows and the loss
    fingerprints: UInt32[NumpyOrJax, "*networks"]  # of the weights that were handed back

    def checkpoints_for(self, task: UInt32[NumpyOrJax, ""]) -> list[Checkpoint]:
        """On other rows or under another loss, what was best or finished before counts for nothing."""
        is_same = self.task == task

        def kept(old: NumpyOrJax, otherwise: float) -> jax.Array:
            chosen: jax.Array = namespace().where(is_same, old, otherwise).astype(old.dtype)
            return chosen

        return [
            each._replace(
                best=each.best._replace(loss=kept(each.best.loss, np.inf)),
                progress=each.progress._replace(status=kept(each.progress.status, Status.FINISHED)),
                first_loss=kept(each.first_loss, np.inf),
            )
            for each in self.checkpoints
        ]


class History(struct.PyTreeNode):
    """How training went. `networks` stands for the population's axes: (..., models, starts)."""

    epoch: Int[NumpyOrJax, " points"]
    loss: Float[NumpyOrJax, "*networks points"]  # on the training rows, at those epochs
    validation_loss: Float[NumpyOrJax, "*networks points"] | None  # on the validation rows, or those held out
    status: Int[NumpyOrJax, "*networks"]  # a `Status`
    epochs: Int[NumpyOrJax, "*networks"]  # really run
    effective_weights: Float[NumpyOrJax, "*networks"]  # how many the data determine; NaN without regularisation
    bookmark: Bookmark
    catalogue: Catalogue = struct.field(pytree_node=False)

    def after(self, earlier: Self) -> Self:
        """With the curves of the training that this one went on from."""
        epoch, loss, validation_loss = jax.tree.map(
            lambda *parts: namespace().concatenate(parts, axis=-1),
            (earlier.epoch, earlier.loss, earlier.validation_loss),
            (self.epoch, self.loss, self.validation_loss),
        )
        return self.replace(epoch=epoch, loss=loss, validation_loss=validation_loss)

    def to_frame(self) -> pd.DataFrame:
        """A row for each network and recorded epoch, with the network's labels, `status` and losses."""
        names = np.array([status.name.lower() for status in Status])
        networks = self.catalogue.frame(self.status.shape, {"status": names[np.asarray(self.status)]})
        curves = {"epoch": np.broadcast_to(np.asarray(self.epoch).reshape(-1, self.loss.shape[-1])[0], self.loss.shape)}
        curves["loss"] = np.asarray(self.loss)
        if self.validation_loss is not None:
            curves["validation_loss"] = np.asarray(self.validation_loss)
        repeated = networks.loc[networks.index.repeat(self.loss.shape[-1])].reset_index(drop=True)
        return repeated.assign(**{name: values.ravel() for name, values in curves.items()})

    def __repr__(self) -> str:
        if not is_known(self.status):
            return f"History(status={self.status!r})"
        counts = {status.name.lower().replace("_", " "): np.sum(np.asarray(self.status) == status) for status in Status}
        endings = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
        return f"History({self.catalogue.describe(self.status.shape)}; {self.epoch.max():,} epochs: {endings})"
