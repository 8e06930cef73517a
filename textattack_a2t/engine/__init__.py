"""The search and its batched model calls. Nothing here imports TextAttack, Flair or NLTK."""
