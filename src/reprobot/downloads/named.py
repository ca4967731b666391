"""The downloads that a script's text names. They are checked before anything is installed. Pure."""

import ast
import re
from collections.abc import Iterator

from reprobot.report.model import Program
from reprobot.report.program.paths import paths_of, string_constants, string_value
from reprobot.report.syntax import dotted, nodes_of, parse

_FETCHES_A_URL = re.compile(r"get_file|urlretrieve|download_\w*url\w*|load_state_dict_from_url|read_\w+")
_HAS_NO_WEIGHTS = re.compile(r"Tokenizer|Config|Processor|FeatureExtractor")
_REPOSITORY = re.compile(r"[\w-][\w.-]*/[\w.-]+")
_KERAS = "https://storage.googleapis.com/tensorflow/tf-keras-datasets"
_DATA_SETS = {
    "mnist.load_data": f"{_KERAS}/mnist.npz",
    "fashion_mnist.load_data": f"{_KERAS}/train-images-idx3-ubyte.gz",
    "boston_housing.load_data": f"{_KERAS}/boston_housing.npz",
    "imdb.load_data": f"{_KERAS}/imdb.npz",
    "reuters.load_data": f"{_KERAS}/reuters.npz",
    "cifar10.load_data": "https://www.cs.toronto.edu/~kriz/cifar-10-python.tar.gz",
    "cifar100.load_data": "https://www.cs.toronto.edu/~kriz/cifar-100-python.tar.gz",
}
"""The URL that each of Keras's loaders fetches. Any other library's URLs are found by running the script."""


def named_urls(program: Program) -> Iterator[str]:
    """The URLs that the script must fetch before the bug shows.

    Calls in a `try`, or from the failing line on, are left out.
    """
    failing = next((symptom.line for symptom in program.symptoms if symptom.line), "")
    trees = {step.code: tree for step in program.steps if step.kind == "python" and (tree := parse(step.code))}
    written = {path.partition("/")[0] for tree in trees.values() for path in paths_of(tree).written}
    for code, tree in trees.items():
        last = code[: code.rfind(failing)].count("\n") if failing and failing in code else len(code)
        optional = {each for node in nodes_of(tree) if isinstance(node, ast.Try) for each in ast.walk(node)}
        constants = string_constants(tree)
        for call in nodes_of(tree):
            if isinstance(call, ast.Call) and call not in optional and (call.end_lineno or 0) <= last:
                yield from _urls_of(call, constants, written)


def _urls_of(call: ast.Call, constants: dict[str, str], written: set[str]) -> Iterator[str]:
    """The URLs that one call fetches. `written` has the script's own folders, which can look like a model's owner."""
    owner, _, name = dotted(call.func).rpartition(".")
    keywords = {each.arg: string_value(each.value, constants) or "" for each in call.keywords}
    texts = [*(string_value(each, constants) or "" for each in call.args), *keywords.values(), ""]
    if data_set := _DATA_SETS.get(f"{owner.rpartition('.')[2]}.{name}"):
        yield data_set
    if _FETCHES_A_URL.fullmatch(name):
        yield from (text for text in texts if re.match(r"https?://(?!localhost|127\.)", text))
    model = keywords.get("model", "") if name == "pipeline" else texts[0] if name == "from_pretrained" else ""
    if _REPOSITORY.fullmatch(model) and model.partition("/")[0] not in written and "revision" not in keywords:
        weights = ("model.safetensors", "model.safetensors.index.json")
        files = ("tokenizer_config.json",) if _HAS_NO_WEIGHTS.search(owner) else weights
        yield from (f"https://huggingface.co/{model}/resolve/main/{file}" for file in files)
