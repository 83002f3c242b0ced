import matplotlib.pyplot as plt
import pytest
from ipywidgets import FloatSlider

from threeway import lessons
from threeway.report.page import _prose


def test_moving_a_slider_draws_again_and_leaves_no_figure_open():
    def draw(height):
        ax = plt.subplots()[1]
        ax.plot([0, height])
        return ax

    slider, frame = lessons.sliders(draw, height=FloatSlider(1)).children
    before = bytes(frame.children[0].value)
    slider.value = 2
    assert before.startswith(b"\x89PNG")
    assert bytes(frame.children[0].value) != before
    assert plt.get_fignums() == []


def test_users_text_is_no_markup_in_prose():
    page = _prose(lessons.plain("<b>x</b> *a* $10-$20 cost_$_per_$ [a](b)"))
    assert not any(tag in page for tag in ("<b>", "<em>", "<math", "<a "))


def test_a_label_with_gaps_is_not_given_to_the_papers(tmp_path):
    (tmp_path / "t.csv").write_text("a,class\n1.5,x\n1.6,x\n1.7,\n5.5,y\n5.6,y\n")
    study = lessons.load_study(str(tmp_path / "t.csv"))
    assert (study.y, study.n_clusters, list(study.Z)) == (None, 2, ["a"])


def test_refusal_fails_if_nothing_is_refused():
    with pytest.raises(AssertionError), lessons.refusal():
        pass
