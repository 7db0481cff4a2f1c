"""The codes that the source can warn with, and those that a file of tests has a scenario for."""

import ast
import re
from pathlib import Path

import stackledger

HYPHENATED = re.compile(r"[a-z]+(-[a-z0-9]+)+")


def codes(record):
    return [warning["code"] for warning in record["warnings"]]


def message_of(record, code):
    assert codes(record).count(code) == 1, record["warnings"]
    return record["warnings"][codes(record).index(code)]["message"]


def codes_with_a_scenario(test_file):
    """Those whose message a test of the file reads."""
    return {
        ast.literal_eval(node.args[1])
        for node in ast.walk(ast.parse(Path(test_file).read_text(encoding="utf-8")))
        if _is_call_of(node, "message_of") and isinstance(node.args[1], ast.Constant)
    }


def codes_in_source(package):
    """Of every module under `package` that names `Finding`, whatever the module is called."""
    found = set()
    for path in Path(stackledger.__file__).parent.joinpath(*package.split(".")).rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if re.search(r"\bFinding\b", source):
            found.update(code for node in ast.walk(ast.parse(source)) for code in _codes_at(node))
    return found


def _codes_at(node):
    """A hyphenated word anywhere; any word as the code of a `Finding` or the key of a sentence."""
    if HYPHENATED.fullmatch(_text(node)):
        candidates = [node]
    elif _is_call_of(node, "Finding"):
        candidates = node.args[:1] + [each.value for each in node.keywords if each.arg == "code"]
    elif isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        candidates = [key for key, value in pairs if _text(value).endswith(".")]
    else:
        candidates = []
    return filter(None, map(_text, candidates))


def _text(node):
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_call_of(node, name):
    return isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == name
