"""The kernel gives the codes that saved models hold."""

from functools import reduce
from itertools import pairwise

import pytest

from driftlib import LtcVectorizer
from driftlib._rows.phrases import code_of, combined, phrases_of


@pytest.mark.parametrize(
    "text, words",
    [
        ("Isn't  it\x1c5G?", "isn ' t it 5g ?"),
        ("Straße\u2028中文😀 𐐀x\ud800", "strasse 中 文 😀 𐐨x \ud800"),
        ("." * 3000, " ".join("." * 2000)),
        (" ".join(map(str, range(200))), " ".join(map(str, range(200)))),
    ],
    ids=["ASCII", "Unicode", "long", "partly spelled"],
)
def test_the_codes_are_those_of_the_words_their_pairs_and_the_runs_of_letters(text, words):
    codes, letters = [*map(code_of, words.split())], [*map(ord, f" {words} "[:300])]
    pairs = [combined(*pair) for pair in pairwise([0, *codes, 0])]
    runs = [reduce(combined, letters[at : at + 4], 0) for at in range(len(letters) - 3)]
    found = phrases_of(["é", text, "b"], LtcVectorizer())[1]
    assert found.indices.tolist() == sorted({*codes, *pairs, *runs})
