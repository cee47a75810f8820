import random
from itertools import product
from math import hypot, log

import numpy as np
import pandas as pd
import pytest

from driftlib import DriftClassifier, DriftSVM, LtcVectorizer
from driftlib.streams import read_stream
from driftlib.text import WordCounts, bags_of_words, count_words


def test_ltc_equals_a_hand_calculation():
    vectorizer = LtcVectorizer(min_count=1)
    X = vectorizer.fit_transform(["oil oil oil bank", "bank rate", "rate", "the"]).toarray()
    bank, oil = log(4 / 2), (1 + log(3)) * log(4 / 1)
    assert vectorizer.get_feature_names_out().tolist() == ["bank", "oil", "rate"]
    expected = [
        [bank / hypot(bank, oil), oil / hypot(bank, oil), 0],
        [0.5**0.5, 0, 0.5**0.5],
        [0, 0, 1],
        [0, 0, 0],
    ]
    np.testing.assert_allclose(X, expected)
    np.testing.assert_allclose(vectorizer.transform(["Oil, OIL; oil-bank?"]).toarray(), X[:1])


def test_the_rule_of_three_counts_occurrences_not_texts():
    texts = ["oil oil oil", "bank", "bank", "rate", "rate", "rate"]
    assert list(LtcVectorizer().fit(texts).vocabulary_) == ["oil", "rate"]


def test_a_word_in_every_text_has_no_weight():
    X = LtcVectorizer(min_count=1).fit_transform(["oil", "oil bank"])
    np.testing.assert_array_equal(X.toarray(), [[0, 0], [1, 0]])


@pytest.mark.parametrize("word", ["été", "привет", "हिन्दी", "안녕하세요", "مَرْحَبًا", "b2b"])
def test_words_in_any_script_survive(word):
    assert count_words(f"({word.upper()}), 12 {word}") == {word: 2}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("退款了", "退 款 了 退款 款了 退款了"),
        ("iPhone返品。ok", "iphone 返 品 返品 ok"),
        ("ดีมาก", "ดีม มา าก ดีมา มาก ดีมาก"),
        ("late😡😡 👍🏽 ❤️ 🇯🇵 © 1️⃣", "late 😡 😡 👍 ❤ 🇯🇵"),
    ],
)
def test_emoji_and_pieces_of_scripts_without_spaces_are_words(text, words):
    assert sorted(count_words(text).elements()) == sorted(words.split())


def test_words_only_keeps_segmented_texts_as_they_are():
    vectorizer = LtcVectorizer(min_count=1, words_only=True).fit(["数据 ภาษาไทย 😡"])
    assert list(vectorizer.vocabulary_) == ["ภาษาไทย", "数据"]


@pytest.mark.parametrize("learner", [DriftClassifier, DriftSVM])
@pytest.mark.parametrize(
    ("openings", "deciding", "endings"),
    [
        ("你好 您好 请问 麻烦", "谢谢 退款", "我的订单 这个商品 上次购买 昨天的包裹"),
        ("こんにちは すみません はい あの", "感謝 返金", "します です をお願い でした"),
        ("สวัสดี ผม ฉัน วันนี้", "ขอบคุณ คืนเงิน", "ครับ ค่ะ สินค้า พัสดุ"),
        ("order parcel box gift", "😀 😡", "today now again here"),
    ],
)
def test_the_deciding_word_is_learned_in_texts_never_seen(learner, openings, deciding, endings):
    rows = [*product(openings.split(), deciding.split(), endings.split())]
    frame = pd.DataFrame({"body": [*map("".join, rows)], "y": [row[1] for row in rows]})
    (X, y, _), (new, truth, _) = read_stream(frame, batch_size=24, encode=False)
    assert learner().fit(X, y).score(new, truth) == 1


def test_stop_words_without_spaces():
    frame = pd.DataFrame({"body": ["我们的订单"], "y": 1})
    assert read_stream(frame, text="body", stop_words="的,我们")[0].X[0].strip() == "订单"


def test_composed_and_decomposed_accents_are_one_word():
    assert count_words("caf\u00e9 cafe\u0301") == {"café": 2}


@pytest.mark.parametrize("stemmer", [None, lambda word: word[:2]])
def test_counting_many_texts_at_once_equals_counting_each(stemmer):
    pieces = [
        "oil",
        "OIL",
        "the",
        "b2b",
        "12",
        "été",
        "e\u0301",
        "数据",
        "😡",
        "हिन्दी",
        *"   -,'\n",
    ]
    draw = random.Random(0)
    texts = ["".join(draw.choices(pieces, k=draw.randrange(30))) for _ in range(200)]
    found = bags_of_words(texts, LtcVectorizer(stop_words={"the"}, stemmer=stemmer))
    words = np.array([*found.columns])
    for text, row in zip(texts, found.counts.toarray(), strict=True):
        kept = [word for word in count_words(text).elements() if word != "the"]
        assert sorted(words.repeat(row)) == sorted(map(stemmer or str, kept))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, ["interest", "rate", "rates"]),
        ({"stop_words": None}, ["interest", "rate", "rates", "the"]),
        ({"stop_words": ["Rate", "THE"]}, ["interest", "rates"]),
        ({"stemmer": "english"}, ["interest", "rate"]),
        ({"stemmer": lambda word: word[:2]}, ["in", "ra"]),
    ],
)
def test_stop_words_and_stemming(settings, words):
    assert list(LtcVectorizer(1, **settings).fit(["The interest rate, rates"]).vocabulary_) == words


@pytest.mark.parametrize(
    ("settings", "texts", "message"),
    [
        ({}, "one string", "list of texts"),
        ({}, ["text", None], "row 1"),
        ({}, [], "empty"),
        ({"min_count": 0}, ["a"], "min_count"),
        ({"stop_words": "german"}, ["a"], "list of words"),
        ({"stemmer": "englsh"}, ["a"], "Did you mean 'english'"),
    ],
)
def test_bad_input_is_named(settings, texts, message):
    with pytest.raises(ValueError, match=message):
        LtcVectorizer(**settings).fit(texts)


def test_dropping_texts_drops_their_words():
    counts = WordCounts.of(["abb"]).extended(WordCounts.of(["cccbbbb"]))
    counts = counts.only(slice(1, None))
    assert counts.columns == {"b": 0, "c": 1}
    assert counts.counts.toarray().tolist() == [[4, 3]]
