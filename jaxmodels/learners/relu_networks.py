"""Wide ReLU networks under Adam: one for longer tables, and the two of the flammability paper."""

from dataclasses import replace

from jaxmodels.learners.base import LONG_TABLE, Family, TableSize, Task
from jaxmodels.learners.networks import Net, Training
from jaxmodels.learners.options import LearnerOptions
from jaxmodels.nets.architecture import plain

# The `mlp` trains for as many epochs as these budgets allow, which keeps it to seconds on any table.
FEWEST_EPOCHS = 10
MOST_EPOCHS = 300
ROWS_BUDGET = 6_000_000
CELLS_BUDGET = 1_000_000_000

PAPERS_TRAINING = Training(trainer="adam", learning_rate=0.001, batch_size=32)
PAPERS_DEEP = Net(plain((256, 128, 64), "relu"), replace(PAPERS_TRAINING, epochs=500), name="deep")
PAPERS_DEEPER = Net(plain((512, 256, 128, 64, 32), "relu"), replace(PAPERS_TRAINING, epochs=50), name="deeper")


def _mlp(size: TableSize) -> Net:
    affordable = min(ROWS_BUDGET // size.rows, CELLS_BUDGET // (size.rows * size.columns))
    is_long = size.rows > LONG_TABLE
    training = Training(
        trainer="adam",
        epochs=max(FEWEST_EPOCHS, min(MOST_EPOCHS, affordable)),
        learning_rate=0.01,
        batch_size=128 if is_long else 64,
        anneal=True,
    )
    return Net(plain((128, 128, 64) if is_long else (64, 64, 64), "relu"), training, name="mlp")


def _papers_family(net: Net) -> Family:
    def as_asked(options: LearnerOptions, task: Task) -> Net:
        training = replace(
            net.training,
            epochs=options.epochs or net.training.epochs,
            patience=options.patience or net.training.patience,
            starts=options.starts or net.training.starts,
        )
        return replace(net, training=training)

    return Family(
        about="a deep ReLU network",
        alone=as_asked,
        candidates=lambda options, task: [as_asked(options, task)],
        in_default_sweep=lambda task: False,
    )


MLP = Family(
    about="a ReLU network",
    alone=lambda options, task: _mlp(TableSize(LONG_TABLE, task.columns)),  # the same network on any table
    candidates=lambda options, task: [_mlp(task.size)],
    in_default_sweep=lambda task: task.rows > LONG_TABLE,
    under_effort={"quick": False},
)
DEEP = _papers_family(PAPERS_DEEP)
DEEPER = _papers_family(PAPERS_DEEPER)
