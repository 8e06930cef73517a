"""A quicker start: libraries that few runs use are imported only when they are first used.

TextAttack, NLTK, transformers and sentence-transformers import much that an attack never calls. Within
`quick_imports`, those import statements get stand-ins, which import the real thing on first use.
`sys.modules` never holds a stand-in, so every other importer gets the real library.
"""

import builtins
import functools
import gc
import importlib
import sys
from abc import ABC
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import metadata
from importlib.util import find_spec
from types import ModuleType
from typing import Any

# The packages whose import statements are deferred.
_IMPORTERS = ("textattack", "nltk", "transformers", "sentence_transformers")

# Each deferred module, with the names that may be taken from it without importing it. Any other name imports it.
_DEFERRED = {
    "bert_score": "",
    "datasets": "Audio Column Dataset DatasetDict Image IterableDataset IterableDatasetDict Value Video",
    "flair": "",
    "flair.data": "Sentence",
    "flair.models": "SequenceTagger",
    "jieba": "",
    "language_tool_python": "",
    "lemminflect": "",
    "OpenHowNet": "",
    "pandas": "",
    "peft": "PeftModel",
    "pinyin": "",
    "scipy": "sparse",
    "scipy.optimize": "differential_evolution linear_sum_assignment",
    "scipy.sparse": "coo_matrix",
    "scipy.special": "gamma softmax",
    "scipy.stats": "fisher_exact norm pearsonr spearmanr",
    "sklearn": "svm",
    "sklearn.datasets": "load_svmlight_file",
    "sklearn.feature_extraction": "DictVectorizer",
    "sklearn.metrics": "average_precision_score f1_score matthews_corrcoef ndcg_score pairwise_distances roc_curve",
    "sklearn.preprocessing": "LabelEncoder",
}
# What TextAttack takes from transformers for its own transformations and constraints.
_TEXTATTACKS_MODELS = (
    "AutoModelForMaskedLM AutoModelForSequenceClassification AutoTokenizer MarianMTModel MarianTokenizer "
    "WhisperForConditionalGeneration WhisperProcessor"
)


class FlairTokenizerBase(ABC):  # noqa: B024 (it only holds a place)
    """The base class of TextAttack's tokenizer for Flair, until Flair is imported and its own takes over."""


class _DeferredName:
    """Stands for a class, function or submodule of a module that has not been imported yet."""

    def __init__(self, module: str, name: str) -> None:
        self._module = module
        self._name = name

    @functools.cached_property
    def _real(self) -> Any:
        return getattr(_import_now(self._module, [self._name]), self._name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._real(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # `typing` and `inspect` look for such names.
            raise AttributeError(name)
        return getattr(self._real, name)

    def __instancecheck__(self, instance: object) -> bool:
        return self._module in sys.modules and isinstance(instance, self._real)

    def __subclasscheck__(self, subclass: type) -> bool:
        return self._module in sys.modules and issubclass(subclass, self._real)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type]:
        return (self._real,)

    def __or__(self, other: Any) -> Any:
        return self._real | (other._real if isinstance(other, _DeferredName) else other)

    __ror__ = __or__


class _DeferredModule(ModuleType):
    """Stands for a module until one of its attributes is read."""

    def __init__(self, name: str, deferred_names: str) -> None:
        super().__init__(name)
        vars(self).update({one: _DeferredName(name, one) for one in deferred_names.split()})

    def __getattr__(self, name: str) -> Any:
        if name == "__version__" and self.__name__ == "datasets":  # sentence-transformers asks for this on loading.
            return metadata.version(self.__name__)
        if name.startswith("__") and name != "__version__":  # Tools that walk through modules ask for these.
            raise AttributeError(name)
        return getattr(_import_now(self.__name__, [name]), name)


def _import_now(module: str, names: Sequence[str]) -> ModuleType:
    """Do what `from module import names` does, with nothing deferred, and return the module."""
    return importlib.__import__(module, fromlist=names)


def _stand_in(importer: str, name: str, fromlist: Sequence[str]) -> ModuleType | None:
    """Return what an import statement gets in place of the module `name`, or None if it gets the real one."""
    if importer == "textattack" and name == "transformers" and fromlist:
        return _DeferredModule(name, _TEXTATTACKS_MODELS)
    if importer == "nltk" and name == "scipy.stats.stats" and "betai" in fromlist:
        raise ImportError("SciPy has had no betai since 0.17.")  # NLTK would import all of scipy.stats to learn that.
    package = name.partition(".")[0]
    if name not in _DEFERRED or importer not in _IMPORTERS or "*" in fromlist:
        return None
    if name != package and not fromlist:  # `import a.b` binds the package, which must then hold its submodule.
        return None
    if package == "flair":  # Only its taggers need it, so it need not even be installed.
        return None if package in sys.modules else _flair(name)
    if name in sys.modules and all(one in vars(sys.modules[name]) for one in fromlist):
        return None
    if package not in sys.modules and find_spec(package) is None:
        return None
    return _DeferredModule(name, _DEFERRED[name] if fromlist else "")


def _flair(name: str) -> ModuleType:
    """Return a stand-in for one of Flair's modules. TextAttack subclasses `flair.data.Tokenizer` as it is imported."""
    module = _DeferredModule(name, _DEFERRED[name])
    if name == "flair":
        data = _DeferredModule("flair.data", "")
        vars(data)["Tokenizer"] = FlairTokenizerBase
        vars(module)["data"] = data
    return module


def connect_flair(flair: Any) -> None:
    """Once Flair is imported, put it on TextAttack's device, and give TextAttack's tokenizer its real base class."""
    flair.device = sys.modules["textattack.shared.utils.misc"].device
    for tokenizer in FlairTokenizerBase.__subclasses__():
        tokenizer.__bases__ = (flair.data.Tokenizer,)


@contextmanager
def quick_imports() -> Iterator[None]:
    """Within this block, defer the imports that are listed above, and pause the garbage collector."""
    outer_import = builtins.__import__

    def deferring_import(
        name: str,
        globals: Mapping[str, Any] | None = None,
        locals: Mapping[str, Any] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        if level == 0 and globals:
            importer = str(globals.get("__name__")).partition(".")[0]
            stand_in = _stand_in(importer, name, fromlist or ())
            if stand_in is not None:
                return stand_in
        return outer_import(name, globals, locals, fromlist or (), level)

    builtins.__import__ = deferring_import
    try:
        with _collector_paused():
            yield
    finally:
        builtins.__import__ = outer_import


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Imports make little garbage, so collecting it meanwhile would only walk the same objects again and again."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():
            # This moves every object to the oldest generation at once, where collections would take two walks.
            gc.freeze()
            gc.unfreeze()
        gc.enable()
