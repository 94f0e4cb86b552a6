import os

import pytest

from vidtell.errors import InputError, UsageError
from vidtell.text.language import language_of
from vidtell.text.reading import MAX_TEXT_BYTES, read_text


def test_line_ends_and_byte_order_mark_are_normalised(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffone\r\ntwo\rthree\n".encode())
    assert read_text(tmp_path / "a.txt") == read_text(tmp_path / "a.txt", encoding="utf-8") == "one\ntwo\nthree\n"


def test_a_late_accent_is_read(tmp_path):
    text = "Plain words go on. " * 20_000 + "Voilà, c'est déjà fini."
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert read_text(tmp_path / "a.txt") == text


def test_a_named_encoding_is_obeyed_or_refused(tmp_path):
    path = tmp_path / "a.txt"
    path.write_bytes("Да".encode("koi8-r"))
    assert read_text(path, encoding="koi8-r") == "Да"
    with pytest.raises(InputError, match="not valid utf-8"):
        read_text(path, encoding="utf-8")
    with pytest.raises(UsageError, match="not a text encoding"):
        read_text(path, encoding="zip")


def test_what_is_not_text_is_refused_with_its_cause(tmp_path):
    (tmp_path / "binary").write_bytes(bytes(range(256)) * 8)
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", MAX_TEXT_BYTES + 1)
    for name, cause in {"binary": "is not text", "huge": "limit of 64 MB", "gone": "no such", "": "ordinary"}.items():
        with pytest.raises(InputError, match=cause):
            read_text(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("The river\x00 rises in the <hills> and reaches\x85 the sea in spring.", "en"),
        ("Der Fluss entspringt in den Bergen und erreicht im Frühling das Meer.", "de"),
        ("강은 산에서 시작해서 봄에 바다에 닿습니다.", "ko"),
        ("河流发源于山区，春天流入大海。", "zh"),
        ("這條河流發源於山區，春天的時候會流進大海裡。", "zh"),
        ("הנהר מתחיל בהרים ומגיע אל הים באביב, אחרי שהשלג נמס.", "he"),
        ("12 34", None),
        ("", None),
    ],
)
def test_language_of(text, language):
    assert language_of(text) == language
