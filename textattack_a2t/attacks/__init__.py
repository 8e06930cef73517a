"""Recipes, their components, and setting an attack up for a model and its rows."""
