"""An attack of our components and TextAttack's, which is batched because of its search method."""

from pathlib import Path

import textattack
import transformers
from textattack.constraints.overlap import LevenshteinEditDistance
from textattack.constraints.pre_transformation import MinWordLength, RepeatModification
from textattack.goal_functions import UntargetedClassification

import textattack_a2t as a2t

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"

model = transformers.AutoModelForSequenceClassification.from_pretrained(MODEL)
wrapper = textattack.models.wrappers.HuggingFaceModelWrapper(model, transformers.AutoTokenizer.from_pretrained(MODEL))
attack = textattack.Attack(
    UntargetedClassification(wrapper, query_budget=100),
    [
        RepeatModification(),
        MinWordLength(4),
        a2t.KeepStopWords(),
        LevenshteinEditDistance(20),
        a2t.SamePartOfSpeech("portable"),
        a2t.SentenceSimilarity("sentence-transformers/all-MiniLM-L6-v2", min_similarity=0.85),
    ],
    a2t.SynonymSwap("wordnet"),
    a2t.GradientRankedSearch(),
)
dataset = a2t.load_dataset(Path(__file__).parent / "data" / "test.csv", wrapper)
textattack.Attacker(attack, dataset, textattack.AttackArgs(num_examples=10)).attack_dataset()
