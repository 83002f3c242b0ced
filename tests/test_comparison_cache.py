import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

import threeway as tw

X, Y = make_blobs(40, cluster_std=3, random_state=0)
DATA = {"blobs": (pd.DataFrame(X, index=np.arange(40) + 7), Y)}


def clusters_found(method, cache, datasets=DATA):
    return tw.compare({"m": method}, datasets, 1, cache=cache).scores["n_clusters"].item()


def test_an_interrupted_run_resumes(tmp_path):
    log, stop, cache = tmp_path / "log", tmp_path / "stop", tmp_path / "cache"

    def method(X, seed):
        if seed == 2 and stop.exists():
            raise KeyboardInterrupt
        with log.open("a") as file:
            file.write(str(seed))
        return Y

    stop.touch()
    with pytest.raises(KeyboardInterrupt):
        tw.compare({"m": method}, DATA, 4, cache=cache)
    stop.unlink()
    assert tw.compare({"m": method}, DATA, 4, cache=cache).scores["accuracy"].tolist() == [1] * 4
    assert log.read_text() == "0123"


def test_stored_runs_come_back_whole_and_damaged_ones_are_run_again(tmp_path):
    methods = {"m": tw.ContractionExpansion(KMeans(), n_neighbors=3)}
    first, second = (tw.compare(methods, DATA, 1, cache=tmp_path) for _ in range(2))
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)
    pd.testing.assert_frame_equal(*(result.regions["blobs", "m", 0].to_frame() for result in (first, second)))
    for path in tmp_path.rglob("*.npz"):
        path.write_bytes(path.read_bytes()[:100])
    assert tw.compare(methods, DATA, 1, cache=tmp_path).scores["gain"].equals(first.scores["gain"])


def test_a_method_that_counts_its_calls_is_still_found(tmp_path):
    calls = []

    def method(X):
        calls.append(1)
        return Y

    assert [clusters_found(method, tmp_path) for _ in range(2)] == [3, 3]
    assert len(calls) == 1


@pytest.mark.parametrize(
    "source",
    [
        "method = lambda X: np.arange(40) % NUMBER",
        "settings = {'k': NUMBER}\nmethod = lambda X: np.arange(40) % settings['k']",
        "method = (lambda n: lambda X: np.arange(40) % n)(NUMBER)",
        "method = functools.partial(lambda X, n: np.arange(40) % n, n=NUMBER)",
        "@functools.cache\ndef helper(): return NUMBER\nmethod = lambda X: [i % helper() for i in range(40)]",
        "class Base:\n  @property\n  def n(self): return NUMBER\n"
        "class Mine(Base):\n  def fit_predict(self, X): return np.arange(40) % self.n\nmethod = Mine()",
        "method = tw.comparison.Method(tw.RoughKMeans(NUMBER), set_k=False)",
    ],
)
def test_changed_code_or_settings_are_never_served_stale(source, tmp_path):
    for number in 2, 4, 2:
        notebook = {"__name__": "__main__", "np": np, "tw": tw}
        exec("import functools, threeway.comparison\n" + source.replace("NUMBER", str(number)), notebook)
        assert clusters_found(notebook["method"], tmp_path) == number
    assert len(list(tmp_path.iterdir())) == 3  # the control and the two versions


def test_a_module_imported_inside_the_method_counts_as_its_code(tmp_path, monkeypatch):
    def method(X):
        from my_settings import NUMBER

        return np.arange(40) % NUMBER

    monkeypatch.syspath_prepend(tmp_path)
    for number in 2, 10:
        (tmp_path / "my_settings.py").write_text(f"NUMBER = {number}")
        assert clusters_found(method, tmp_path / "cache") == number
        del sys.modules["my_settings"]


def test_changed_data_or_classes_are_never_served_stale(tmp_path):
    for pair in (X, Y), (X[::-1], Y), (X, np.roll(Y, 1)):
        cached, fresh = (
            tw.compare({"m": KMeans()}, {"d": pair}, 1, cache=c).scores for c in (tmp_path, None)
        )
        assert cached["ari"].equals(fresh["ari"])


def test_a_method_that_cannot_be_fingerprinted_runs_uncached(tmp_path):
    lock = threading.Lock()
    assert clusters_found(lambda X: Y + lock.locked(), tmp_path, {"d": (X, None)}) == 3
    assert not list(tmp_path.iterdir())
