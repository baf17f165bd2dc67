"""The examples of the README and of each page in docs/, in order, in a folder of the page's own.

Python and `rnc` commands run as written. `make` and `dvc exp run` would take hours, so their targets,
profiles and settings are checked instead. A block opened with, say, ```sh no-run is left out.
"""

import shlex
import shutil
import subprocess
from contextlib import redirect_stdout
from itertools import dropwhile, groupby, pairwise, product
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from rnc.cli.main import main
from stages.graph.activate import activate
from stages.graph.files import PARAMS
from tests.docs.example_files import WRITERS

ROOT = Path(__file__).parents[2]


def examples(page):
    blocks = (token for token in MarkdownIt().parse(page.read_text("utf-8")) if token.type == "fence")
    return [block for block in blocks if block.info in ("python", "sh")]


PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if examples(page)]


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_of_a_page_work(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks, names = examples(page), {"__name__": "__main__"}
    for name, write in WRITERS.items():
        if any(name in block.content for block in blocks):
            write(Path(name))
    for block in blocks:
        if block.info == "python":
            # The padding gives a traceback the page's own line numbers.
            exec(compile("\n" * (block.map[0] + 1) + block.content, page, "exec"), names)
        else:
            run_shell(block.content)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("A=1 make no-such-target", "no-such-target"),
        ("make repro PROFILE=smokes  # a comment", "smokes"),
        ("make repro SET='loss.tau=1 loss.taus=2'", "taus"),
        ("git status && dvc exp run --queue \\\n -S loss.tau=1,-1", "loss.tau"),
        ("rnc no-such-command", "2"),
    ],
)
def test_a_wrong_example_fails(script, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BaseException, match=message):
        run_shell(script)


def run_shell(script):
    for line in script.replace("\\\n", " ").splitlines():
        for _, words in groupby(shlex.split(line, comments=True), lambda word: word == "&&"):
            match list(dropwhile(lambda word: "=" in word, words)):
                case ["rnc", *arguments, ">", name]:
                    with Path(name).open("w", encoding="utf-8") as file, redirect_stdout(file):
                        main(arguments)
                case ["rnc", *arguments]:
                    main(arguments)
                case ["make", *arguments]:
                    subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True)
                    variables = dict(word.split("=", 1) for word in arguments if "=" in word)
                    check_settings(variables.get("PROFILE"), shlex.split(variables.get("SET", "")))
                case ["dvc", "exp", "run", *arguments]:
                    sweeps = [sweep(setting) for flag, setting in pairwise(arguments) if flag == "-S"]
                    for overrides in product(*sweeps):
                        check_settings(None, overrides)


def sweep(setting):
    key, values = setting.split("=", 1)
    return [setting] if "[" in values else [f"{key}={value}" for value in values.split(",")]


def check_settings(profile, overrides):
    if profile or overrides:
        shutil.copy(ROOT / PARAMS, PARAMS)
        activate(profile, overrides)
