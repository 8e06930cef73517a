"""Any model as a victim: folders, objects, functions and services."""
