import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidtell.storage import Cache, building


def test_a_result_is_computed_once_for_each_key(tmp_path):
    answers = iter(["first", "second", "third"])
    cache = Cache(tmp_path)
    found = [cache.under(key).remember(str, lambda: next(answers)) for key in "aba"]
    assert found == ["first", "second", "first"]
    assert Cache(tmp_path, reuse=False).under("a").remember(str, lambda: next(answers)) == "third"


@given(place=st.integers(0, 60), truncate=st.booleans())
def test_a_damaged_result_is_never_believed(tmp_path_factory, place, truncate):
    cache = Cache(tmp_path_factory.mktemp("cache"))
    cache.store(list[int], list(range(20)))
    (file,) = cache.folder.iterdir()
    data = bytearray(file.read_bytes())
    data[place] ^= 1
    file.write_bytes(data[:place] if truncate else data)
    assert cache.recall(list[int]) is None


def test_an_interrupted_build_leaves_the_old_folder(tmp_path):
    with building(tmp_path / "model") as draft:
        (draft / "weights").write_text("old")
    with pytest.raises(KeyboardInterrupt), building(tmp_path / "model") as draft:
        (draft / "weights").write_text("half")
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    assert (tmp_path / "model" / "weights").read_text() == "old"
