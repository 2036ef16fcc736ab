import numpy as np
import pandas as pd
import pytest


def test_filled_keeps_real_cells_to_the_bit(holey):
    shown, real = holey.complete(), holey.matrix
    pd.testing.assert_frame_equal(shown.filled.where(real.notna()), real, check_exact=True)
    pd.testing.assert_frame_equal(shown.filled.where(real.isna()), shown.mean.where(real.isna()))
    assert not shown.mean.where(real.notna()).equals(real)


def test_the_long_form_has_a_row_for_each_cell_that_was_not_given(holey):
    shown = holey.complete()
    rows = shown.to_frame()
    assert len(rows) == holey.matrix.isna().to_numpy().sum()
    for row in rows.sample(20, random_state=0).itertuples():
        assert np.isnan(holey.matrix.loc[row.entity, row.feature])
        for name in ("mean", "std", "ci_lower", "ci_upper"):
            assert getattr(row, name) == getattr(shown, name).loc[row.entity, row.feature]


def test_targets_and_means_without_intervals(holey):
    shown = holey.predict(holey.matrix.head(3), method="knn", targets={"both": ["f0", "f1"]})
    rows = shown.to_frame()
    assert (shown.has_intervals, rows["target"].tolist()) == (False, ["both"] * 3)
    assert rows["ci_lower"].isna().all()
    with pytest.raises(ValueError, match="no cells to fill"):
        _ = shown.filled
