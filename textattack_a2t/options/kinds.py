"""The names of the kinds of edit, which `--edits` takes."""

# The default kinds of a2t-evasion.
EVASIONS = ("typo", "look-alike", "leet", "split", "invisible", "case")
# The kinds that write one word in another way.
RESPELLING_KINDS = (*EVASIONS, "any-letter")
# The kinds that add harmless text. `pad` tries the other two in turn.
PADDINGS = ("pad", "pad-words", "pad-overflow")
# The kinds that edit a text as a whole, and so have no candidates for single words.
TEXT_KINDS = ("whole-text", *PADDINGS)
# The kinds that leave every word the word that it was, so that there is no meaning to judge.
KEEP_THE_WORDS = (*RESPELLING_KINDS, *TEXT_KINDS)
KINDS = ("synonym", *KEEP_THE_WORDS)

# Raise a kind's revision, and say why, whenever its results can change. A kind that is not listed is at 1.
REVISIONS = {
    "look-alike": (2, "look-alike now also writes small capitals, stray marks and Latin letters in other scripts"),
    "pad": (2, "pad now searches for the shortest addition"),
}
