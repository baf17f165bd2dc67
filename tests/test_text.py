import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rnc.text import markdown_text, spreadsheet_text


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\r=1", "  =1"])
def test_formulas_become_text(text):
    assert spreadsheet_text(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "a=b", "-12.5", "+1e-3", "1093/frame.jpg"])
def test_other_cells_are_unchanged(text):
    assert spreadsheet_text(text) == text


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("a1 \n\\`*_[]()<>|&;~#!-+=.:/", min_size=1, max_size=12).filter(str.strip))
def test_a_markdown_parser_sees_only_the_text(text):
    parser, escaped = MarkdownIt("js-default", {"html": True}), markdown_text(text)
    for document in (escaped, f"| {escaped} |\n| --- |"):
        (inline,) = [token for token in parser.parse(document) if token.type == "inline"]
        assert [(child.type, child.content) for child in inline.children] == [
            ("text", " ".join(text.split()))
        ]


def test_names_stay_readable():
    assert markdown_text("imdb_wiki, -3.5 (val)") == "imdb_wiki, -3.5 (val)"
