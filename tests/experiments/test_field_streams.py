import pytest

from driftlib.experiments.field_streams import DEVELOPED_ON, SET_ASIDE, field_stream, moa_errors

pytest.importorskip("river")


def test_moas_errors_were_recorded_on_these_batches_and_are_offered_for_no_others():
    streams = {name: field_stream(name) for name in SET_ASIDE + DEVELOPED_ON}
    assert list(moa_errors(streams).index) == list(streams)
    others = {"SEA": field_stream("SEA", 1), "Sine": streams["Sine"][:9], "mine": streams["LED"]}
    assert moa_errors(others).empty
