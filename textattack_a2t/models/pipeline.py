"""A transformers pipeline for text classification."""

from dataclasses import replace
from typing import Any

import transformers

from textattack_a2t.engine.runtime.tokenizing import keeping_settings
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import A2TError
from textattack_a2t.models.function import read_function
from textattack_a2t.models.model import Model
from textattack_a2t.models.stated import Stated
from textattack_a2t.models.task import Task
from textattack_a2t.models.wrapper import has_fresh_head, is_with_tokenizer, load_wrapper_object, untrained, wrapped
from textattack_a2t.options.serving import ModelOptions


def load_pipeline(pipeline: Any, options: ModelOptions, task: Task, *, untrained_head: bool = False) -> Model:
    """Return a pipeline as a model. One that only calls its model is replaced by that, which gives gradients."""
    if not isinstance(pipeline, transformers.TextClassificationPipeline):
        raise A2TError(f"The pipeline's task is {pipeline.task!r}. Give one for text-classification, or a function.")
    name = type(pipeline).__name__
    if is_with_tokenizer((pipeline.model, pipeline.tokenizer)):
        wrapper = wrapped(pipeline.model, pipeline.tokenizer)
        if _only_calls_its_model(pipeline):
            return load_wrapper_object(wrapper, options, untrained_head=untrained_head)
        if has_fresh_head(wrapper):
            raise untrained("The pipeline's model")
    names = [label for _, label in sorted(pipeline.model.config.id2label.items())]

    def score(texts: list[Input]) -> list[list[float]]:
        inputs: list[Any] = [
            text if isinstance(text, str) else {"text": text[0], "text_pair": text[1]} for text in texts
        ]
        with keeping_settings(pipeline.tokenizer):
            replies: Any = pipeline(inputs, top_k=None, truncation=True)
        by_label = [{item["label"]: item["score"] for item in reply} for reply in replies]
        return [[scores[label] for label in names] for scores in by_label]

    applied = pipeline._postprocess_params.get("function_to_apply")
    gives_logits = applied is not None and applied.value == "none"
    stated = Stated(
        "logits" if gives_logits else options.scores, options.multi_label, names if len(names) > 1 else None
    )
    return replace(read_function(score, name, stated, task), kind="pipeline")


def _only_calls_its_model(pipeline: Any) -> bool:
    """Return whether a pipeline is transformers' own class, with no setting that would change its scores."""
    if type(pipeline) is not transformers.TextClassificationPipeline:
        return False
    tokenizer_settings = pipeline._preprocess_params.keys() - {"truncation", "padding"}
    return not tokenizer_settings and not pipeline._postprocess_params.get("function_to_apply")
