import pytest
from matplotlib.figure import Figure

from driftlib.publishing import figures


def two_panels():
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    left.plot([1, 2], label="rises")
    right.plot([2, 1], label="falls")
    left.set_ylabel("Error")
    left.legend()
    figure.legend(loc="outside right upper")
    return figure


def test_a_phone_gets_the_panels_stacked_with_their_labels_and_legends():
    narrow = figures.for_phone(two_panels())
    narrow.draw_without_rendering()
    top, bottom = narrow.axes
    assert top.bbox.y0 > bottom.bbox.y1 and top.bbox.x0 == pytest.approx(bottom.bbox.x0)
    assert bottom.get_ylabel() == "Error" and bottom.get_yticklabels()
    assert top.get_legend().get_window_extent().y0 >= top.bbox.y1
    [legend] = narrow.legends
    assert [text.get_text() for text in legend.get_texts()] == ["rises", "falls"]


def test_the_figure_itself_is_left_as_it_was():
    figure = two_panels()
    assert figures.for_phone(figure)
    assert figures.files(figure) == figures.files(two_panels())


@pytest.mark.parametrize(
    "add", [lambda it: it.axes[0].twinx(), lambda it: it.add_axes((0.6, 0.6, 0.2, 0.2))]
)
def test_a_figure_that_is_no_plain_grid_has_no_narrow_version(add):
    add(figure := two_panels())
    assert set(figures.files(figure)) == {".png", ".svg"}


def test_crowded_names_all_stay_on_a_phone():
    names, figure = [f"learner {k}" for k in range(8)], Figure(layout="constrained")
    figure.add_subplot().bar(names, range(8))
    labels = figures.for_phone(figure).axes[0].get_xticklabels()
    assert [(it.get_text(), it.get_rotation()) for it in labels] == [(name, 90) for name in names]


def test_a_tall_list_of_names_keeps_its_room_on_a_phone():
    figure = Figure(figsize=(7.5, 6), layout="constrained")
    figure.add_subplot().barh([f"two\nlines {k}" for k in range(12)], range(12))
    boxes = [it.get_window_extent() for it in figures.for_phone(figure).axes[0].get_yticklabels()]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 12  # itself


@pytest.mark.filterwarnings("error")
def test_names_wider_than_a_phone_give_no_narrow_version_and_no_warning():
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    figure.add_subplot().barh(["long name " * 7, "b"], [1, 2])
    assert set(figures.files(figure)) == {".png", ".svg"}


def test_the_files_come_back_out_of_the_html():
    html = figures.as_html(two_panels(), "name", alt="two lines", caption="")
    assert figures.embedded(html) == figures.files(two_panels())
