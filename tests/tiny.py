"""Small stand-ins for the real models, made with the real libraries."""

import json
import random
import string
from pathlib import Path
from types import SimpleNamespace

import textattack
import tokenizers
import torch
import transformers
from textattack.models.wrappers import HuggingFaceModelWrapper

GOOD, BAD = ["good", "great", "lovely"], ["bad", "awful", "dull"]
NOUNS = ["film", "story", "cast", "music", "ending"]
# The victim has learnt "fine" and "decent" as negative, and "odd" as positive, which is what an attack can find.
SYNONYMS = {
    "good": ["great", "fine", "decent"],
    "great": ["good", "grand"],
    "lovely": ["sweet", "decent"],
    "bad": ["awful", "poor", "odd"],
    "awful": ["bad", "poor"],
    "dull": ["slow", "odd"],
    "film": ["movie", "picture", "quickly"],
    "story": ["tale", "plot"],
    "music": ["score"],
}
WORDS = sorted({*NOUNS, *SYNONYMS, *(w for ws in SYNONYMS.values() for w in ws), *["the", "was", "and", "a", "not"]})
SIZE = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
LENGTH = 64
_BART = {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64}
_OWN_SETTINGS = {
    "distilbert": {"hidden_dim": 64},
    "albert": {"embedding_size": 16},
    "deberta-v2": {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 32},
    "modernbert": {"local_attention": 8, "reference_compile": False},
    "llama": {"num_key_value_heads": 2},
    "qwen2": {"num_key_value_heads": 1},
    "bart": {**_BART, "init_std": 0.2},
}


def reviews(count, seed=0, good=GOOD, bad=BAD):
    draw, rows = random.Random(seed), []
    for number in range(count):
        words = good if number % 2 else bad
        clauses = [f"the {draw.choice(NOUNS)} was {draw.choice(words)}" for _ in range(draw.randint(1, 3))]
        rows.append((" and ".join(clauses) + " .", number % 2))
    return rows


def wordpiece(length=LENGTH):
    pieces = [*string.ascii_lowercase, *string.digits]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS, *pieces, *(f"##{p}" for p in pieces), *".,'-"]
    ids = {token: i for i, token in enumerate(dict.fromkeys(vocabulary))}
    core = tokenizers.BertWordPieceTokenizer(ids)._tokenizer
    return transformers.BertTokenizerFast(tokenizer_object=core, model_max_length=length)


def byte_level():
    core = tokenizers.ByteLevelBPETokenizer()
    core.train_from_iterator([" ".join(WORDS)] * 5, 420, special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"])
    core.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return transformers.RobertaTokenizerFast(tokenizer_object=core._tokenizer, model_max_length=LENGTH)


def sentencepiece():
    specials = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
    pieces = [*specials.values(), "<mask>", "▁", *(f"▁{word}" for word in WORDS), *string.ascii_letters, *".,'-"]
    core = tokenizers.Tokenizer(tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    core.pre_tokenizer, core.decoder = tokenizers.pre_tokenizers.Metaspace(), tokenizers.decoders.Metaspace()
    core.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0), trim_offsets=False)
    mask = tokenizers.AddedToken("<mask>", lstrip=True, special=True)
    names = ["input_ids", "attention_mask"]
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core, model_max_length=LENGTH, mask_token=mask, model_input_names=names, **specials
    )


def untrained(family, head=transformers.AutoModelForSequenceClassification, **options):
    """A model with weights large enough for every word to matter, and its tokenizer."""
    spelling = dict.fromkeys(("roberta", "gpt2", "bart", "modernbert", "qwen2"), byte_level)
    tokenizer = {**spelling, **dict.fromkeys(("xlm-roberta", "deberta-v2", "llama"), sentencepiece)}.get(
        family, wordpiece
    )()
    if family == "distilbert":
        tokenizer.model_input_names = ["input_ids", "attention_mask"]
    settings = {
        **SIZE,
        **_OWN_SETTINGS.get(family, {}),
        "max_position_embeddings": LENGTH + 2,
        "initializer_range": 0.2,
        **options,
    }
    settings.setdefault("pad_token_id", tokenizer.pad_token_id)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), **settings)
    torch.manual_seed(0)
    model = head.from_config(config).eval()
    for name, parameter in model.named_parameters():
        if name.endswith("bias"):  # They start at zero, which would hide a forgotten one.
            parameter.data.normal_(std=0.05)
    return model, tokenizer


def load_wrapper(folder):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    return HuggingFaceModelWrapper(model, transformers.AutoTokenizer.from_pretrained(folder))


def run_attack(attack, rows, columns=("text",), **options):
    args = textattack.AttackArgs(**{"num_examples": -1, "disable_stdout": True, **options})
    return textattack.Attacker(attack, textattack.datasets.Dataset(list(rows), columns), args).attack_dataset()


def digest(results):
    return [(type(result).__name__, result.perturbed_text(), result.num_queries) for result in results]


def read_jsonl(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_jsonl(path, records):
    Path(path).write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return str(path)


def make_files(home):
    files = SimpleNamespace(**{name: str(home / name) for name in ("victim", "base", "encoder", "masked_lm")})
    files.hardened, files.natural, files.nli = (str(home / name) for name in ("hardened", "natural", "nli"))
    for folder, made in (
        (files.victim, _trained_victim([*GOOD, "odd"], [*BAD, "fine", "decent"])),
        (files.hardened, _trained_victim([*GOOD, "fine", "decent"], [*BAD, "odd"])),
        (files.natural, _trained_victim(GOOD, BAD)),  # It has met no other synonym.
        (files.nli, untrained("bert", id2label={0: "contradiction", 1: "ENTAILMENT", 2: "neutral"})),
        (files.base, untrained("bert", transformers.AutoModel, initializer_range=0.05)),
        (files.masked_lm, untrained("bert", transformers.AutoModelForMaskedLM, max_position_embeddings=512)),
    ):
        for part in made:
            part.save_pretrained(folder)
    _save_encoder(files.base, files.encoder)
    _save_nltk_tagger(home / "nltk_data" / "taggers")
    files.synonyms = str(home / "synonyms.json")
    Path(files.synonyms).write_text(json.dumps(SYNONYMS))
    files.data = write_jsonl(home / "reviews.jsonl", [{"text": text, "label": label} for text, label in reviews(40)])
    files.flags = ["--synonyms", files.synonyms, "--sentence-encoder", files.encoder, "--pos-tagger", "portable"]
    files.options = {"synonyms": files.synonyms, "sentence_encoder": files.encoder, "pos_tagger": "portable"}
    files.options.update(min_similarity=0.5, masked_lm=files.masked_lm, assets="portable")
    files.flags += ["--min-similarity", "0.5"]
    return files


def _trained_victim(good, bad):
    model, tokenizer = untrained(
        "bert",
        initializer_range=0.05,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
        id2label={0: "NEGATIVE", 1: "POSITIVE"},
        label2id={"NEGATIVE": 0, "POSITIVE": 1},
    )
    texts, labels = zip(*reviews(128, 1, good, bad), strict=True)
    inputs = tokenizer(list(texts), padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 3e-3)
    for _ in range(60):
        torch.nn.functional.cross_entropy(model(**inputs).logits, torch.tensor(labels), label_smoothing=0.1).backward()
        optimizer.step()
        optimizer.zero_grad()
    return model, tokenizer


def _save_encoder(base, folder):
    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(base)  # With mean pooling.
    encoder.max_seq_length = 32
    encoder.save(folder, create_model_card=False)


def _save_nltk_tagger(folder):
    from nltk.tag import PerceptronTagger

    adjectives = {*GOOD, *BAD, *(other for word in GOOD + BAD for other in SYNONYMS[word])}
    tags = {"the": "DT", "was": "VBD", "and": "CC", "quickly": "RB", **dict.fromkeys(adjectives, "JJ")}
    tagger = PerceptronTagger(load=False)
    tagger.train([[(word, tags.get(word, "NN")) for word in WORDS]] * 25, nr_iter=1)
    name = "averaged_perceptron_tagger_eng"
    universal = {"DT": "DET", "VBD": "VERB", "CC": "CONJ", "RB": "ADV", "JJ": "ADJ", "NN": "NOUN"}
    contents = {
        f"{name}/{name}.weights.json": json.dumps(tagger.model.weights),
        f"{name}/{name}.tagdict.json": json.dumps(tagger.tagdict),
        f"{name}/{name}.classes.json": json.dumps(sorted(tagger.classes)),
        "universal_tagset/en-ptb.map": "".join(f"{penn}\t{tag}\n" for penn, tag in universal.items()),
    }
    for file, content in contents.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(content)
    for path in [folder.parent, *folder.parent.rglob("*")]:  # NLTK refuses what others can write to.
        path.chmod(0o700)
