"""Finding, checking and caching the tables and models that an attack needs."""
