"""The part of a sweep's page that sets each row beside its prediction."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from jaxmodels.model.fitted import ClassTarget, Target
from jaxmodels.report.agreement import agreement, calibration, chances_of_the_truth
from jaxmodels.report.charts import shortened, with_unit
from jaxmodels.report.page import Section
from jaxmodels.runs.summary import AnyScores, ClassTargetScores, TargetScores
from jaxmodels.tabular.run import confusion_table

MOST_POINTS = 2_000
MOST_LISTED = 200
INPUTS_IN_A_NOTE = 4
SUSPECT_MISS = 1.5  # times as far as the interval reaches
WORDS = {
    **{name: name.capitalize() for name in ("line", "set", "measured", "predicted", "miss", "class")},
    "lo": "90% from",
    "hi": "90% to",
    "excess": "Miss ÷ interval",
    "measured_class": "Found",
    "predicted_class": "Predicted",
    "chance": "Its chance",
}


class Misses:
    """`rows` is one target's part of `predictions.csv`, and `inputs` has the same rows."""

    def __init__(
        self, target: Target | ClassTarget, scores: AnyScores, rows: pd.DataFrame, inputs: pd.DataFrame
    ) -> None:
        self._target, self._scores, self._inputs = target, scores, inputs
        if isinstance(target, ClassTarget):
            rows = rows.dropna(subset="measured_class")
            rows = rows.assign(place=target.classes.places(rows["measured_class"].to_numpy(object)).astype(int))
            rows["chance"] = self._chances(rows)[np.arange(len(rows)), rows["place"]]
            self._worst_first = rows.sort_values("chance", kind="stable")
        else:
            rows = rows.dropna(subset="measured").assign(miss=rows["measured"] - rows["predicted"])
            reach = np.maximum(rows["hi"] - rows["predicted"], rows["predicted"] - rows["lo"])
            self._worst_first = rows.assign(excess=rows["miss"].abs() / reach).sort_values("excess", ascending=False)
        set_name = "fold" if scores.scored_on == "cross-validation" else scores.scored_on
        self.scored = self._worst_first[self._worst_first["set"].str.startswith(set_name)]

    def agreement_sections(self) -> Iterator[Section]:
        target, scores, scored = self._target, self._scores, self.scored
        text = "No row here helped to make its own prediction. "
        drawn = scored
        if len(scored) > MOST_POINTS:
            drawn = pd.concat(
                [scored[:MOST_LISTED], scored[MOST_LISTED:].sample(MOST_POINTS - MOST_LISTED, random_state=0)]
            )
            text += f"Of the {len(scored):,}, the worst {MOST_LISTED} and a sample are drawn. "
        if isinstance(target, ClassTarget):
            assert isinstance(scores, ClassTargetScores)
            charts = [
                chances_of_the_truth(
                    self._chances(drawn), drawn["place"].to_numpy(), scores.labels, self._notes(drawn)
                ),
                calibration(self._chances(scored), scored["place"].to_numpy()),
            ]
            text += "The table counts the rows of each class by the class that was predicted."
            yield Section("Predicted against found", text, charts, confusion_table(scores), WORDS)
            return
        assert isinstance(scores, TargetScores)
        inside = scored["measured"].between(scored["lo"], scored["hi"]).mean()
        text += f"Bars are meant to hold 90% of new rows, and hold {inside:.0%} of these, "
        if scores.scored_on == "test":
            text += "which took no part in sizing them."
        elif scores.rmse != scores.sets[scores.scored_on].rmse:
            text += "which lie around the design's edge and so are harder to predict."
        else:
            text += "on which they were sized. Only new rows can test them: see --test."
        charts = agreement(drawn.assign(note=self._notes(drawn)), with_unit(shortened(target.name), target.unit))
        yield Section("Predicted against measured", text, charts)

    def worst_rows_section(self) -> Section:
        """Rows that were set aside as outliers are listed too."""
        every = self._worst_first[
            self._worst_first.index.isin(self.scored.index) | (self._worst_first["set"] == "outlier")
        ]
        rows = every[:MOST_LISTED]
        text = f"All {len(every):,} rows, worst first."
        if len(rows) < len(every):
            text = f"The worst {len(rows)} of {len(every):,} rows; predictions.csv has them all."
        if isinstance(self._target, ClassTarget):
            results = ["measured_class", "chance", "predicted_class"]
        else:
            results = ["measured", "predicted", "miss", "lo", "hi", "excess"]
            if suspects := int((every["excess"] > SUSPECT_MISS).sum()):
                text += (
                    f" Rows far outside their intervals are worth checking against the notebook ({suspects:,} here)."
                )
        inputs = self._inputs.loc[rows.index].rename(columns=lambda name: f"{name} (input)" if name in WORDS else name)
        table = pd.concat([rows[["line", *results]], inputs, rows["set"]], axis="columns")
        return Section("The worst rows", text, table=table, words=WORDS)

    def _chances(self, rows: pd.DataFrame) -> np.ndarray:
        assert isinstance(self._target, ClassTarget)
        return rows[[f"p_{label}" for label in self._target.classes.labels]].to_numpy(float)

    def _notes(self, rows: pd.DataFrame) -> Sequence[str]:
        settings = self._inputs.loc[rows.index].iloc[:, :INPUTS_IN_A_NOTE].to_dict("records")
        return [
            "\n".join([f"Line {line}", *(f"{shortened(name)}: {_spelled(value)}" for name, value in own.items())])
            for line, own in zip(rows["line"], settings, strict=True)
        ]


def _spelled(value: str | float) -> str:
    return "" if pd.isna(value) else f"{value:.6g}" if isinstance(value, float) else shortened(value)
